/** Linear axes with round ticks. */

import { clamp } from "./clamp";
import { formatDuration, formatInteger, formatNumber, formatTime } from "./format";

export const TIME_AXES = ["step", "relative", "wall"] as const;
export type TimeAxis = (typeof TIME_AXES)[number];

export type Span = readonly [number, number];
export type Scale = (value: number) => number;

export interface Tick {
  value: number;
  label: string;
}

/** Works in halves, as the span of a diverged run can overflow. An empty span maps to the end. */
export function linear([low, high]: Span, [start, end]: Span): Scale {
  const width = high / 2 - low / 2;
  return (value) => (width > 0 ? start + ((value / 2 - low / 2) / width) * (end - start) : end);
}

const CLOCK_STRIDES = [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400];

function roundStride(rough: number): number {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}

function clockStride(rough: number): number {
  if (rough <= 10) return roundStride(rough);
  return CLOCK_STRIDES.find((stride) => stride >= rough) ?? 86_400 * roundStride(rough / 86_400);
}

function multiples([low, high]: Span, stride: number): number[] {
  const first = Math.ceil(low / stride);
  const length = Math.floor(high / stride) - first + 1;
  if (!(length >= 1 && length < 100)) return [low];
  return Array.from({ length }, (_, at) => (first + at) * stride + 0);
}

const share = ([low, high]: Span, most: number) =>
  high / Math.max(2, most) - low / Math.max(2, most);

export function valueTicks(span: Span, most: number): Tick[] {
  const stride = roundStride(share(span, most));
  const needed = Math.ceil(Math.log10(Math.max(-span[0], span[1]) / stride)) + 1;
  const digits = clamp(needed || 2, 2, 15);
  return multiples(span, stride).map((value) => ({ value, label: formatNumber(value, digits) }));
}

export function timeTicks(span: Span, most: number, axis: TimeAxis): Tick[] {
  const rough = share(span, most);
  const stride = axis === "step" ? roundStride(Math.max(1, rough)) : clockStride(rough);
  const formats = {
    step: formatInteger,
    relative: formatDuration,
    wall: (seconds: number) =>
      span[1] - span[0] > 86_400 ? formatTime(seconds).slice(5, 16) : formatTime(seconds).slice(11),
  };
  const values = multiples(span, axis === "wall" ? Math.max(1, stride) : stride);
  return values.map((value) => ({ value, label: formats[axis](value) }));
}
