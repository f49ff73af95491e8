/** What a line chart draws. It knows nothing of runs, requests or the URL. */

import type { Severity } from "../../../api/findings";
import type { Axis } from "../../../api/scalars";
import { clamp } from "../../../lib/clamp";

export type Range = readonly [low: number, high: number];

export interface Point {
  x: number;
  value: number;
  smoothed: number;
  step: number;
  wallTime: number;
  /** Seconds since the trace's first record. */
  elapsed: number;
}

/** Points by rising `x`. */
export type Line = readonly Point[];

/** One entry of the legend. */
export interface Trace {
  key: string;
  label: string;
  color: string;
  dash: readonly number[];
  line: Line;
  /** Drawn faintly behind `line`. */
  replaced: readonly Line[];
  /** Whether the lines hold every record of their range, so that dots would tell the truth. */
  exact: boolean;
  /** What the legend shows while there is no cursor. */
  lastValue: number | undefined;
}

/** A labelled vertical line. */
export interface Rule {
  x: number;
  color: string;
  label: string;
}

/** A finding, at a place or along a stretch. */
export interface Flag {
  x: Range;
  severity: Severity;
  message: string;
  trace: Trace;
}

/** A threshold. What lies on its `side` is drawn in red. */
export interface Limit {
  value: number;
  side: "above" | "below";
  /** The keys of the traces that it holds for. */
  traces: readonly string[];
}

export interface YScale {
  /** 0 at the lower edge and 1 at the upper; -Infinity for what a log scale has no place for. */
  toUnit(value: number): number;
  fromUnit(unit: number): number;
  /** About `count` round values. */
  ticks(count: number): number[];
}

export interface Scene {
  traces: readonly Trace[];
  rules: readonly Rule[];
  /** The gravest first. */
  flags?: readonly Flag[];
  limits?: readonly Limit[];
  axis: Axis;
  x: Range;
  y: YScale;
  /** Whether `smoothed` is the main line, with `value` faint behind it. */
  smoothed: boolean;
}

/** A missing range fits the data. */
export interface Zoom {
  x?: Range;
  y?: Range;
}

export const linesOf = (trace: Trace): Line[] => [trace.line, ...trace.replaced];

export const within = (x: number, [low, high]: Range) => x >= low && x <= high;

/** The position of the first point at or after `x`. */
export function firstFrom(line: Line, x: number): number {
  let [low, high] = [0, line.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((line[middle]?.x ?? x) < x) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** With `beyond` more at either end. */
export function pointsIn(line: Line, range: Range, beyond = 0): Line {
  let end = firstFrom(line, range[1]);
  while (line[end]?.x === range[1]) end++;
  return line.slice(Math.max(0, firstFrom(line, range[0]) - beyond), end + beyond);
}

/** Of several points at the nearest `x`, a non-finite one, or else the last. */
export function nearestPoint(line: Line, x: number): Point | undefined {
  const index = firstFrom(line, x);
  const [before, after] = [line[index - 1], line[index]];
  const near = before && after ? (x - before.x < after.x - x ? before : after) : (before ?? after);
  const tied = near ? pointsIn(line, [near.x, near.x]) : [];
  return tied.find((point) => !Number.isFinite(point.value)) ?? tied.at(-1);
}

/** Where a value is drawn, from 0 to 1: what has no place on the scale sits at an edge. */
export function placeOf(value: number, y: YScale): number {
  return Number.isNaN(value) ? 1 : clamp(y.toUnit(value), 0, 1);
}
