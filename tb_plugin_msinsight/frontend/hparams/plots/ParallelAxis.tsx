/** One axis of the parallel coordinates, with its brush. */

import { useComputed } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { clamp } from "../../lib/clamp";
import type { Span } from "../../lib/scales";
import { t } from "../../strings";
import type { Column } from "../columns";
import { type Filter, filters, setFilter } from "../selection";
import { type Axis, filterFor, marksOf, ordered, stretchesOf } from "./axis";
import { type Point, useDrag } from "./pointer";
import { AxisTitle, axisOf } from "./scales";

const LABEL_PIXELS = 14;
const KEY_STEPS = 10;
const DIRECTIONS: Record<string, number> = { ArrowUp: 1, ArrowDown: -1 };

/** The first arrow starts a brush at the end that it points away from. */
function afterArrow(axis: Axis, brush: Span | undefined, direction: number, resize: boolean): Span {
  const step = 1 / (axis.ruler ? KEY_STEPS : axis.slots.length);
  if (!brush) return direction > 0 ? [0, step] : [1 - step, 1];
  const [from, to] = brush;
  if (resize) return [from, clamp(to + direction * step, from + step, 1)];
  const shift = clamp(direction * step, -from, 1 - to);
  return [from + shift, to + shift];
}

interface Props {
  column: Column;
  left: number;
  width: number;
  /** Of the axis itself. */
  height: number;
  /** Whether it is in view. One that is not has no labels, but takes the focus. */
  seen: boolean;
}

export function ParallelAxis({ column, left, width, height, seen }: Props) {
  const [dragged, setDragged] = useState<Span | undefined>(undefined);
  const own = useRef<{ filter: Filter; span: Span } | undefined>(undefined);
  // The key is fixed for the life of an axis, and a brush on another one is no news here.
  const filter = useComputed(() => filters.value[column.key]).value;
  const brush = (span: Span) => {
    own.current = { filter: filterFor(axisOf(column), span), span };
    setFilter(column.key, own.current.filter);
  };
  const clear = () => setFilter(column.key, undefined);
  const release = () => setDragged(undefined);
  const onDrag = (from: Point, to: Point) => {
    const placeOf = ({ y }: Point) => clamp(1 - y / height, 0, 1);
    const span = ordered(placeOf(from), placeOf(to));
    setDragged(span);
    brush(span);
  };
  const drag = useDrag({ onDrag, onDrop: release, onCancel: release, onClick: clear });
  const onKeyDown = (event: KeyboardEvent) => {
    if (["Escape", "Delete", "Backspace"].includes(event.key)) clear();
    const direction = DIRECTIONS[event.key];
    if (!direction) return;
    event.preventDefault();
    const axis = axisOf(column);
    const present = own.current?.filter === filter ? own.current?.span : undefined;
    const span = filter && (present ?? stretchesOf(axis, filter)[0]);
    brush(afterArrow(axis, span, direction, event.shiftKey));
  };
  const stretches = dragged ? [dragged] : filter ? stretchesOf(axisOf(column), filter) : [];
  return (
    <div
      class={column.metric ? "parallel-axis plot-metric" : "parallel-axis"}
      style={{ left, width }}
    >
      {seen && <Labels column={column} height={height} />}
      <button
        type="button"
        data-axis={column.key}
        aria-label={t.sweepPlots.brush(column.name)}
        aria-pressed={!!filter}
        {...drag}
        onKeyDown={onKeyDown}
      >
        {stretches.map(([from, to]) => (
          <i key={from} style={{ bottom: from * height, height: (to - from) * height }} />
        ))}
      </button>
    </div>
  );
}

function Labels({ column, height }: { column: Column; height: number }) {
  const axis = axisOf(column);
  return (
    <>
      <AxisTitle axis={axis} place="top" />
      {marksOf(axis, LABEL_PIXELS / height).map((mark) => (
        <span
          key={mark.at}
          class={axis.ruler && "values" in mark ? "parallel-label plot-slot" : "parallel-label"}
          style={{ bottom: mark.at * height }}
        >
          {mark.label}
        </span>
      ))}
    </>
  );
}
