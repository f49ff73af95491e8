/** Dragging, hovering and picking, as every plot does them. */
import { type Signal, useSignal } from "@preact/signals";
import type { TargetedPointerEvent } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { t } from "../../strings";
import { Tooltip } from "../../widgets";
import { type Column, cellText } from "../columns";
import { sweep } from "../data";
import { hovered, pickedRows, rankedRows } from "../selection";

export interface Point {
  x: number;
  y: number;
}

type Pointing = TargetedPointerEvent<HTMLElement>;

const DRAG_PIXELS = 4;
const HOVER_PIXELS = 7;

/** In pixels from the corner of the element that handles the event. */
export function pointOf({ currentTarget, clientX, clientY }: Pointing): Point {
  const { left, top } = currentTarget.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

interface Gestures {
  onDrag(from: Point, to: Point): void;
  onDrop(from: Point, to: Point): void;
  onCancel(): void;
  onClick(at: Point): void;
}

/** Event handlers that tell a drag from a click. */
export function useDrag({ onDrag, onDrop, onCancel, onClick }: Gestures) {
  const press = useRef<{ from: Point; moved: boolean } | undefined>(undefined);
  return {
    onPointerDown(event: Pointing) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      press.current = { from: pointOf(event), moved: false };
    },
    onPointerMove(event: Pointing) {
      if (!press.current) return;
      const [{ from }, to] = [press.current, pointOf(event)];
      press.current.moved ||= Math.hypot(to.x - from.x, to.y - from.y) >= DRAG_PIXELS;
      if (press.current.moved) onDrag(from, to);
    },
    onPointerUp(event: Pointing) {
      if (press.current?.moved) onDrop(press.current.from, pointOf(event));
      else if (press.current) onClick(press.current.from);
      press.current = undefined;
    },
    onPointerCancel() {
      press.current = undefined;
      onCancel();
    },
  };
}

/** The nearest run within reach of those that pass the filters; of equally near ones, the best. */
export function nearestRow(distanceTo: (row: number) => number): number | undefined {
  let [nearest, least] = [undefined as number | undefined, HOVER_PIXELS];
  for (const row of rankedRows.peek()) {
    const distance = distanceTo(row);
    if (distance < least) [nearest, least] = [row, distance];
  }
  return nearest;
}

/** Sets `hovered` from the pointer. `tip` is where the pointer is, for `RunTip`. */
export function useHover(rowAt: (point: Point) => number | undefined) {
  const tip = useSignal<Point | undefined>(undefined);
  const onPointerLeave = () => {
    if (tip.peek()) hovered.value = undefined;
    tip.value = undefined;
  };
  useEffect(() => onPointerLeave, []);
  const onPointerMove = (event: Pointing) => {
    if (event.buttons) return onPointerLeave();
    hovered.value = rowAt(pointOf(event));
    tip.value = { x: event.clientX, y: event.clientY };
  };
  return { tip, onPointerMove, onPointerLeave };
}

/** The picked rows, and last the hovered one. */
export function singledOut(): number[] {
  const others = pickedRows.value.filter((row) => row !== hovered.value);
  return hovered.value === undefined ? others : [...others, hovered.value];
}

export function RunTip(props: { tip: Signal<Point | undefined>; columns: readonly Column[] }) {
  const [at, row] = [props.tip.value, hovered.value];
  if (!at || row === undefined) return null;
  const status = sweep.value.statuses[row] ?? "ok";
  return (
    <Tooltip {...at}>
      <strong>{sweep.value.runs[row]}</strong>{" "}
      <span class={`plot-${status}`}>{t.hparams.statuses[status]}</span>
      <dl class="plot-tip">
        {[...new Set(props.columns)].flatMap((column) => [
          <dt key={column.key}>{column.name}</dt>,
          <dd key={`=${column.key}`}>{cellText(column, row)}</dd>,
        ])}
      </dl>
    </Tooltip>
  );
}
