/** Arithmetic on the window of time in view. */

import type { Span } from "../../api/timeline";
import { clamp } from "../../lib/clamp";

const NARROWEST_US = 0.02;

export const lengthOf = ([from, to]: Span) => to - from;

export function padded([from, to]: Span, share: number): Span {
  const room = Math.max(to - from, NARROWEST_US) * share;
  return [from - room, to + room];
}

export function clamped(span: Span, extent: Span): Span {
  const [low, high] = padded(extent, 0.02);
  const length = Math.min(Math.max(lengthOf(span), NARROWEST_US), high - low);
  const from = clamp((span[0] + span[1] - length) / 2, low, high - length);
  return [from, from + length];
}

/** The time at `anchor`, a share of the width, stays where it is. */
export function zoomed(span: Span, factor: number, anchor = 0.5): Span {
  const length = Math.max(lengthOf(span) * factor, NARROWEST_US);
  const from = span[0] + (lengthOf(span) - length) * anchor;
  return [from, from + length];
}

export function panned(span: Span, share: number): Span {
  return [span[0] + lengthOf(span) * share, span[1] + lengthOf(span) * share];
}

/** The least change after which the event is in view and wide enough to see. */
export function revealing(span: Span, event: Span): Span {
  const size = lengthOf(event);
  const length = size > 0 && size < lengthOf(span) / 300 ? size * 30 : lengthOf(span);
  const from = event[0] - Math.max(length - size, length / 5) / 2;
  const seen = length === lengthOf(span) && event[1] > span[0] && event[0] < span[1];
  return seen ? span : [from, from + length];
}

/** Round times about `room` apart, with as many decimals as tell them apart. */
export function ticks([from, to]: Span, room: number): { time: number; text: string }[] {
  const power = 10 ** Math.floor(Math.log10(room));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= room) ?? 10);
  const [scale, unit] = to >= 2e6 ? [1e6, "s"] : to >= 2e3 ? [1e3, "ms"] : [1, "µs"];
  const decimals = Math.max(0, Math.ceil(-Math.log10(gap / scale) - 1e-9));
  const first = Math.ceil(from / gap);
  return Array.from({ length: Math.floor(to / gap) - first + 1 }, (_, index) => {
    const time = (first + index) * gap;
    return { time, text: `${(time / scale).toFixed(decimals)} ${unit}` };
  });
}
