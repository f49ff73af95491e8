/** The canvas and the names of the tracks beside it. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Relative, Span, Subject, TimelineEvent } from "../../api/timeline";
import { useSize } from "../../hooks";
import { formatInteger, formatMicroseconds } from "../../lib/format";
import { dark } from "../../state/theme";
import { t } from "../../strings";
import { Icon, Tooltip } from "../../widgets";
import { chosenStep } from "../state";
import { type Band, bandsBetween, HEAD, type Layout, ROW, rowsBetween, topOfRow } from "./layout";
import { paint } from "./paint";
import { type Box, boxAt, boxNear, rowsInView, type Scene, stepAt } from "./scene";
import { lengthOf, padded } from "./spans";
import { allArrows, searchText } from "./state";
import { type Move, type Point, useGestures } from "./useGestures";
import { useTiles } from "./useTiles";

const NAMES_WIDTH = 200;
const NEAR = 10 * ROW;
const WALKS: Record<string, Relative> = {
  ArrowLeft: "previous",
  ArrowRight: "next",
  ArrowUp: "parent",
  ArrowDown: "child",
};

interface Props {
  subject: Subject;
  span: Span;
  layout: Layout;
  step: number | null;
  chosen: TimelineEvent | undefined;
  move: Move;
  choose(event: number | null, reveal?: boolean): void;
  toggle(key: string): void;
  /** By key. */
  shortcuts: Record<string, () => void>;
}

export function Tracks(props: Props) {
  const { subject, span, layout, step, chosen, move, choose } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width: outerWidth, height } = useSize(scroller);
  const width = Math.max(0, outerWidth - NAMES_WIDTH);
  const [scroll, setScroll] = useState(0);
  const rowsWithin = (room: number) =>
    rowsBetween(layout, scroll - room, scroll + height - HEAD + room).map(({ row }) => row);
  const { tiles, loading, error } = useTiles(subject, {
    span,
    width,
    rows: rowsWithin(0),
    nearRows: rowsWithin(NEAR),
    search: searchText.value.trim(),
    arrows: allArrows.value,
  });

  const scrollBy = (pixels: number) => scroller.current?.scrollBy(0, pixels);
  const click = ({ x, y }: Point) => {
    const [marker, box] = [stepAt(scene, x, y), boxAt(scene, x, y)];
    if (marker?.step === step) move(() => padded(marker.span, 0.02));
    else if (marker) chosenStep.value = marker.step;
    else if (box && box.count > 1) move(() => padded(box.span, 2));
    else if (y >= HEAD) choose(box?.event ?? null);
  };
  const gestures = useGestures(canvas, { span, width, move, scrollBy, click });
  const { hover, measured } = gestures;
  const scene: Scene = { span, width, height, scroll, layout, tiles, step, chosen, measured };

  const isDark = dark.value;
  useLayoutEffect(() => {
    if (canvas.current) paint(canvas.current, scene);
  }, [...span, width, height, scroll, layout, tiles[0], step, chosen, measured, isDark]);

  const chosenTop = chosen ? topOfRow(layout, chosen.row) : null;
  useLayoutEffect(() => {
    const room = height - HEAD - ROW;
    if (chosenTop !== null && room > 0 && (chosenTop < scroll || chosenTop > scroll + room)) {
      scroller.current?.scrollTo(0, chosenTop - room / 2);
    }
  }, [chosen?.event, chosenTop === null, height]);

  const chooseMiddle = () => {
    const boxes = rowsInView(scene).map(({ row }) => boxNear(scene, row, width / 2, width / 2));
    choose(boxes.find(Boolean)?.event ?? null, true);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const walk = WALKS[event.key];
    const shortcut = props.shortcuts[event.key.toLowerCase()];
    if (walk && chosen) choose(chosen[walk] ?? chosen.event, true);
    else if (event.key === "Enter") chooseMiddle();
    else if (event.key === "Escape" && measured) gestures.endDrag();
    else if (shortcut) shortcut();
    else if (!gestures.press(event)) return;
    event.preventDefault();
  };

  const box = hover && boxAt(scene, hover.x, hover.y);
  const pointing = box || (hover && stepAt(scene, hover.x, hover.y));
  return (
    <div class="timeline-tracks" aria-busy={loading}>
      <div
        ref={scroller}
        class="timeline-scroller"
        onScroll={(event) => setScroll(event.currentTarget.scrollTop)}
      >
        <div class="timeline-names" style={{ width: NAMES_WIDTH, height: layout.height + HEAD }}>
          <div class="timeline-corner" style={{ height: HEAD }}>
            {t.timeline.inView(formatMicroseconds(lengthOf(span)))}
          </div>
          {bandsBetween(layout, scroll - NEAR, scroll + height + NEAR).map((band) => (
            <BandName key={band.key} band={band} toggle={props.toggle} />
          ))}
        </div>
        <canvas
          ref={canvas}
          tabIndex={0}
          aria-label={t.timeline.canvas}
          style={{ width, height, cursor: pointing ? "pointer" : undefined }}
          onKeyDown={onKeyDown}
          onDblClick={() => box && move(() => padded(box.span, 0.1))}
          {...gestures.handlers}
        />
      </div>
      {error && (
        <p class="timeline-error" role="alert">
          {error}
        </p>
      )}
      {hover && box && (
        <Tooltip x={hover.clientX} y={hover.clientY}>
          <BoxSummary box={box} />
        </Tooltip>
      )}
    </div>
  );
}

function BandName({ band, toggle }: { band: Band; toggle(key: string): void }) {
  const { track, title, open } = band;
  const style = { top: band.top + HEAD, height: band.height };
  const tip = track ? t.timeline.trackTitle(title, formatInteger(track.events)) : title;
  return (
    <div class={track ? "timeline-track" : "timeline-process"} style={style} title={tip}>
      {track?.rows === 1 ? (
        <span class="timeline-flat">{title}</span>
      ) : (
        <button
          type="button"
          style={{ top: HEAD }}
          aria-expanded={open}
          onClick={() => toggle(band.key)}
        >
          <Icon name={open ? "chevronDown" : "chevronRight"} />
          <span>{title}</span>
        </button>
      )}
    </div>
  );
}

function BoxSummary({ box }: { box: Box }) {
  const length = formatMicroseconds(lengthOf(box.span));
  return (
    <div class="timeline-tip">
      <strong>{box.count > 1 ? t.timeline.run(formatInteger(box.count)) : box.name}</strong>
      {box.count > 1 ? (
        <>
          <div>{t.timeline.busy(formatMicroseconds(box.busy), length)}</div>
          <div class="muted">{t.timeline.runHint(box.name)}</div>
        </>
      ) : (
        <div>
          {length} · {t.timeline.roles[box.role]}
        </div>
      )}
    </div>
  );
}
