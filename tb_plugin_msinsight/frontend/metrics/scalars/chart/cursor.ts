/** The one cursor that all charts share, and what it points at. */
import { signal } from "@preact/signals";
import {
  firstFrom,
  linesOf,
  nearestPoint,
  type Point,
  placeOf,
  pointsIn,
  type Scene,
  type Trace,
  within,
} from "./model";

export interface Cursor {
  x: number;
  /** The chart that shows the tooltip. */
  owner: string;
  /** Absent while the keyboard moves the cursor. `unit` is the height in the chart, 0 to 1. */
  pointer?: { clientX: number; clientY: number; unit: number; area: DOMRect };
}

export const cursor = signal<Cursor | null>(null);

export interface Reading {
  trace: Trace;
  point: Point;
  replaced: boolean;
}

/** Each trace's nearest point, and those of the replaced lines that pass `x`. */
export function readingsAt(scene: Scene, x: number): Reading[] {
  return scene.traces.flatMap((trace) =>
    linesOf(trace).flatMap((line) => {
      const replaced = line !== trace.line;
      const point = nearestPoint(line, x);
      const passes = within(x, [line[0]?.x ?? Infinity, line.at(-1)?.x ?? -Infinity]);
      return point && (passes || !replaced) ? [{ trace, point, replaced }] : [];
    }),
  );
}

/** How many pixels to either side a point pulls the cursor from. */
const PULL = 5;

/**
 * The x of the point that a pointer at (`x`, `unit`) means. Hundreds of records share a pixel,
 * so among those close by the height decides: a spike or a NaN can be pointed at.
 */
export function snap(scene: Scene, x: number, unit: number, area: DOMRect): number {
  const perPixel = (scene.x[1] - scene.x[0]) / area.width;
  const lines = scene.traces.flatMap(linesOf);
  const close = lines.flatMap((line) => pointsIn(line, [x - PULL * perPixel, x + PULL * perPixel]));
  const candidates = close.length > 0 ? close : lines.flatMap((l) => nearestPoint(l, x) ?? []);
  let [best, least] = [x, Infinity];
  for (const point of candidates) {
    const rise = close.length > 0 ? (placeOf(point.value, scene.y) - unit) * area.height : 0;
    const distance = Math.hypot((point.x - x) / perPixel, rise);
    if (distance < least && within(point.x, scene.x)) [best, least] = [point.x, distance];
  }
  return best;
}

/** The x of the nearest point on screen after `x`, or before it. */
export function neighbourOf(scene: Scene, x: number, direction: 1 | -1): number | undefined {
  const found = scene.traces.flatMap(linesOf).flatMap((whole) => {
    const line = pointsIn(whole, scene.x);
    const next = direction > 0 ? line.find((p) => p.x > x) : line[firstFrom(line, x) - 1];
    return next ? [next.x] : [];
  });
  if (found.length === 0) return undefined;
  return direction > 0 ? Math.min(...found) : Math.max(...found);
}
