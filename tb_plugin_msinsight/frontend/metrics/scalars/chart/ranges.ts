/** Which part of the plane a chart shows. */
import { clamp } from "../../../lib/clamp";
import { type Line, linesOf, pointsIn, type Range, type Trace, type YScale } from "./model";

/** A trace has outliers if it exceeds this many times its usual size. */
const OUTLIER_FACTOR = 20;
/** It is then cut off at this many, or its climb towards them would flatten all the rest. */
const CUT_FACTOR = 2;
/** The room above and below the data, as a share of its range; marks at the edges need it. */
const PADDING = 0.08;

class Extent {
  low = Infinity;
  high = -Infinity;

  add(value: number): void {
    if (value < this.low) this.low = value;
    if (value > this.high) this.high = value;
  }

  get range(): Range | undefined {
    return this.low <= this.high ? [this.low, this.high] : undefined;
  }
}

export function xExtent(traces: readonly Trace[]): Range | undefined {
  const extent = new Extent();
  for (const line of traces.flatMap(linesOf)) {
    for (const end of [line[0], line.at(-1)]) if (end) extent.add(end.x);
  }
  return extent.range;
}

export function fitX(traces: readonly Trace[]): Range {
  const [low, high] = xExtent(traces) ?? [0, 1];
  return low < high ? [low, high] : [low - 1, high + 1];
}

export interface YFit {
  all: Range | undefined;
  withoutOutliers: Range | undefined;
  /** The outlier of the greatest size. */
  worstOutlier: number | undefined;
  /** Whether a log scale leaves values out. */
  notPositive: boolean;
}

/** The values within `x`. A log scale has room for any size, so it knows no outliers. */
export function fitY(traces: readonly Trace[], x: Range, log: boolean): YFit {
  const [all, usual] = [new Extent(), new Extent()];
  let worstOutlier: number | undefined;
  let notPositive = false;
  const add = (value: number, limit: number) => {
    if (!Number.isFinite(value)) return;
    if (log && value <= 0) {
      notPositive = true;
      return;
    }
    all.add(value);
    if (Math.abs(value) <= limit) usual.add(value);
    else if (Math.abs(value) > Math.abs(worstOutlier ?? 0)) worstOutlier = value;
  };
  for (const trace of traces) {
    const lines = linesOf(trace).map((line) => visiblePart(line, x));
    const limit = log ? Infinity : outlierLimit(lines.find((line) => line.length > 0) ?? []);
    for (const line of lines) {
      for (const point of line) {
        add(point.value, limit);
        add(point.smoothed, limit);
      }
    }
  }
  return { all: all.range, withoutOutliers: usual.range, worstOutlier, notPositive };
}

/** The points within `x`; where the line only passes through, the two that it joins. */
function visiblePart(line: Line, x: Range): Line {
  const inside = pointsIn(line, x);
  if (inside.length > 0) return inside;
  const around = pointsIn(line, x, 1);
  return around.length === 2 ? around : [];
}

/**
 * Percentiles alone fail on training curves: they cut off a loss's high start, and follow a run
 * that has been diverging for most of its length. So the usual size is that of the line's first
 * twentieth, or its lower quartile if that is greater but not absurdly so.
 */
function outlierLimit(line: Line): number {
  const sizes = line.map((p) => Math.abs(p.value)).filter((size) => size > 0 && size < Infinity);
  if (sizes.length === 0) return Infinity;
  const start = Math.max(...sizes.slice(0, Math.ceil(sizes.length / 20)));
  if (sizes.every((size) => size <= OUTLIER_FACTOR * start)) return Infinity;
  const quartile = sizes.sort((a, b) => a - b)[Math.ceil((sizes.length - 1) / 4)] ?? start;
  const usual = clamp(quartile, start, 1000 * start);
  return (sizes.at(-1) ?? 0) > OUTLIER_FACTOR * usual ? CUT_FACTOR * usual : Infinity;
}

/** `padded` leaves room around the range. A range without width gets some. */
export function yScale(range: Range | undefined, log: boolean, padded: boolean): YScale {
  // Halves, because the distance between two float64 values need not be a float64.
  const forth = (value: number) => (log ? Math.log10(Math.max(value, 0)) : value / 2);
  const back = (place: number) => (log ? 10 ** place : place * 2);
  const [from, to] = range ?? (log ? [0.1, 10] : [0, 1]);
  const [start, end] = [forth(from), forth(to)];
  const flat = end - start <= Math.abs(end) * 1e-12;
  const margin = flat ? (log ? 0.5 : Math.abs(end) / 10 || 0.5) : (end - start) * PADDING;
  const [low, high] = flat || padded ? [start - margin, end + margin] : [start, end];
  const toUnit = (value: number) => (forth(value) - low) / (high - low);
  const finite = (value: number) => clamp(value, -Number.MAX_VALUE, Number.MAX_VALUE);
  const fromUnit = (unit: number) => finite(back(low + unit * (high - low)));
  const ticks = (count: number) =>
    (log && high - low > 0.8
      ? logTicks(low, high, count)
      : roundTicks(fromUnit(0), fromUnit(1), count)
    ).filter((tick) => toUnit(tick) >= 0 && toUnit(tick) <= 1);
  return { toUnit, fromUnit, ticks };
}

function roundTicks(low: number, high: number, count: number, least = 0): number[] {
  const rough = Math.max(high / count - low / count, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough * 0.85) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: 2 * count + 2 }, (_, i) => (first + i) * step);
}

function logTicks(low: number, high: number, count: number): number[] {
  const perDecade = count / (high - low);
  const factors = perDecade >= 2.5 ? [1, 2, 5] : perDecade >= 1.7 ? [1, 3] : [1];
  return roundTicks(low, high, count, 1).flatMap((power) => factors.map((f) => f * 10 ** power));
}
