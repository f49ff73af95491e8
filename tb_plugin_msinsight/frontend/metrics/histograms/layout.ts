/** Where everything in a chart of histograms goes. No DOM. */
import { toNumber } from "../../api/client";
import type { Histogram, Histograms } from "../../api/media";
import type { Size } from "../../hooks";
import type { TimeAxis } from "../../lib/scales";
import { linear, type Scale, type Span, type Tick, timeTicks, valueTicks } from "../../lib/scales";
import type { Mode } from "./settings";

export type Point = readonly [x: number, y: number];

export interface Axis {
  scale: Scale;
  ticks: Tick[];
}

export interface Layout {
  mode: Mode;
  box: { left: number; right: number; top: number; bottom: number };
  x: Axis;
  y: Axis;
  /** What is drawn, back to front. */
  histograms: Histogram[];
  /** The pixel of a value, held inside the box. */
  value: Scale;
  /** The pixel of a histogram along the time axis; in an overlay, the common baseline. */
  base(histogram: Histogram): number;
  /** The top of a bucket; among percentiles, the median. */
  point(histogram: Histogram, bucket: number): Point;
}

/** One collapsed step has all its values in a bucket, and would flatten the others. */
const TALLEST_PEAK = 3;
const CHARACTER_WIDTH = 6.2;

export const hasNonFinite = (h: Histogram) => h.nan + h.pos_inf + h.neg_inf > 0;

export function layOut(
  data: Histograms,
  size: Size,
  options: { mode: Mode; axis: TimeAxis; ignoreOutliers: boolean },
): Layout {
  const { mode, axis } = options;
  const { edges } = data;
  const histograms = data.histograms.filter((h) => mode !== "bands" || !h.replaced);
  const origin = axis === "relative" ? toNumber(data.first_wall_time) : 0;
  const timeOf = (h: Histogram) => (axis === "step" ? h.step : toNumber(h.wall_time) - origin || 0);
  const times: Span = [Math.min(...histograms.map(timeOf)), Math.max(...histograms.map(timeOf))];
  const values: Span = [edges[0] ?? 0, edges.at(-1) ?? 1];
  const peak = peakCount(histograms, options.ignoreOutliers);

  const top = 10;
  const bottom = size.height - 20;
  const rise = (bottom - top) * (times[0] === times[1] ? 1 : histograms.length < 6 ? 0.4 : 0.3);
  const yTicks = {
    ridges: () => timeTicks(times, (bottom - top - rise) / 26, axis),
    overlay: () => valueTicks([0, peak], (bottom - top) / 32),
    bands: () => valueTicks(values, (bottom - top) / 28),
  }[mode]();
  const left = 14 + CHARACTER_WIDTH * Math.max(...yTicks.map((tick) => tick.label.length));
  const box = { left, right: size.width - 22, top, bottom };
  const across: Span = [left, box.right];
  const xTicks = (box.right - left) / 60;

  if (mode === "bands") {
    const x = { scale: linear(times, across), ticks: timeTicks(times, xTicks / 1.3, axis) };
    const y = { scale: linear(values, [bottom, top]), ticks: yTicks };
    const value = heldInside(y.scale, values);
    const base = (h: Histogram) => x.scale(timeOf(h));
    const median = data.percents.indexOf(50);
    const point = (h: Histogram): Point => [base(h), value(h.percentiles?.[median] ?? values[1])];
    return { mode, box, x, y, histograms, value, base, point };
  }
  const ridges = mode === "ridges";
  const x = { scale: linear(values, across), ticks: valueTicks(values, xTicks) };
  const scale = ridges ? linear(times, [top + rise, bottom]) : linear([0, peak], [bottom, top]);
  const height = heldInside(linear([0, peak], [0, ridges ? rise : bottom - top]), [0, peak]);
  const base = (h: Histogram) => (ridges ? scale(timeOf(h)) : bottom);
  const point = (h: Histogram, bucket: number): Point => [
    left + ((bucket + 0.5) / h.counts.length) * (box.right - left),
    base(h) - height(h.counts[bucket] ?? 0),
  ];
  if (ridges) histograms.sort((a, b) => base(a) - base(b));
  const value = heldInside(x.scale, values);
  return { mode, box, x, y: { scale, ticks: yTicks }, histograms, value, base, point };
}

function heldInside(scale: Scale, [low, high]: Span): Scale {
  return (value) => scale(Math.min(high, Math.max(low, value)));
}

function peakCount(histograms: Histogram[], ignoreOutliers: boolean): number {
  const peaks = histograms
    .map((h) => Math.max(...h.counts))
    .filter((count) => count > 0)
    .sort((a, b) => a - b);
  const median = peaks[peaks.length >> 1] ?? 1;
  return Math.min(peaks.at(-1) ?? 1, ignoreOutliers ? median * TALLEST_PEAK : Infinity);
}

/** A histogram, by its place in `Layout.histograms`, and one of its buckets. */
export interface Cursor {
  at: number;
  bucket: number;
}

export function cursorAt(layout: Layout, buckets: number, [x, y]: Point): Cursor {
  const { left, right } = layout.box;
  const column = Math.floor(((x - left) / (right - left)) * buckets);
  const bucket = Math.min(buckets - 1, Math.max(0, column));
  const distances = layout.histograms.map((h) => {
    if (layout.mode === "overlay") return Math.abs(layout.point(h, bucket)[1] - y);
    return Math.abs(layout.base(h) - (layout.mode === "bands" ? x : y));
  });
  return { at: distances.lastIndexOf(Math.min(...distances)), bucket };
}
