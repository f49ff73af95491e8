import type { ComponentType } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { RunInfo, TagKind } from "../api/runs";
import { useVisible } from "../hooks";
import { keepIfSame } from "../lib/same";
import { fullScreenId } from "../state/cards";
import { ErrorBoundary } from "../widgets";
import { holdersOf } from "./catalogue";
import type { CardSpec } from "./grouping";
import { HistogramCard } from "./histograms";
import { ImageCard } from "./images";
import { ScalarCard } from "./scalars";
import { TensorCard } from "./tensors";
import { TextCard } from "./text";

interface CardProps {
  tag: string;
  runs: RunInfo[];
}

function OneScalarCard({ tag, runs }: CardProps) {
  return <ScalarCard tags={useMemo(() => [tag], [tag])} runs={runs} />;
}

const CARDS: Record<TagKind, ComponentType<CardProps>> = {
  scalars: OneScalarCard,
  histograms: HistogramCard,
  images: ImageCard,
  tensors: TensorCard,
  texts: TextCard,
};

/**
 * A card's place in the grid. The card is made when it first comes into view, and hears of new
 * data only while in view, so cards out of sight cost neither requests nor drawing.
 */
export function CardSlot({ card: { id, kind, tag } }: { card: CardSpec }) {
  const slot = useRef<HTMLDivElement>(null);
  const shown = useRef<RunInfo[]>([]);
  if (useVisible(slot) || fullScreenId.value === id) {
    shown.current = keepIfSame(shown.current, holdersOf(id));
  }
  const runs = shown.current;
  const content = useMemo(() => {
    const View = CARDS[kind];
    return runs.length > 0 && <View tag={tag} runs={runs} />;
  }, [kind, tag, runs]);
  return (
    <div ref={slot} class="card-slot">
      <ErrorBoundary name={tag}>{content}</ErrorBoundary>
    </div>
  );
}
