/** Places a column's values between 0 and 1, and turns stretches of that into filters. No DOM. */
import { formatNumber } from "../../lib/format";
import { linear, type Span, valueTicks } from "../../lib/scales";
import { t } from "../../strings";
import type { Cell, Column } from "../columns";
import { categoryKey, type Filter } from "../selection";

export interface Mark {
  at: number;
  label: string;
}

/** A place for values that no scale holds: a category, the missing, NaN, or far outliers. */
export interface Slot extends Mark {
  values: readonly Cell[];
}

/** The part of an axis that is a scale. */
export interface Ruler {
  stretch: Span;
  /** The distinct values on it, in order. */
  values: readonly number[];
  placeOf(value: number): number;
  valueAt(place: number): number;
  ticks: readonly Mark[];
}

export interface Axis {
  column: Column;
  log: boolean;
  slots: readonly Slot[];
  ruler: Ruler | undefined;
  /** By row. */
  places: Float64Array;
  /** The least distance between two of a few values; 0 where there are many. */
  spacing: number;
}

export const FEW_VALUES = 8;
const SLOT_SIZE = 0.08;
const PADDING = 0.04;
/** How many interquartile ranges from the rest make an outlier. Parameters were meant. */
const REACH = { metric: 10, parameter: 200 };

export const isNumber = (value: unknown): value is number => Number.isFinite(value);
export const ends = (values: readonly number[]): Span => [values[0] ?? 0, values.at(-1) ?? 0];
export const ordered = (a: number, b: number): Span => (a < b ? [a, b] : [b, a]);
const collator = new Intl.Collator(t.locale, { numeric: true });

function slotFor(value: Cell) {
  const text = typeof value === "number" ? formatNumber(value, 4) : String(value);
  return { label: value === null ? t.sweepPlots.missing : text, values: [value] };
}

/** The positions in `sorted` of the first value that is no outlier and of the one after the last. */
function inliers(sorted: readonly number[], reach: number): Span {
  const fence = (round: (index: number) => number, side: number) => {
    const [low = 0, high = 0] = [0.25, 0.75].map((q) => sorted[round(q * (sorted.length - 1))]);
    return high > low ? (side > 0 ? high : low) + side * reach * (high - low) : side * Infinity;
  };
  const [low, high] = [fence(Math.ceil, -1), fence(Math.floor, 1)];
  return [sorted.findIndex((v) => v >= low), sorted.findLastIndex((v) => v <= high) + 1];
}

function logTicks([low, high]: Span) {
  const first = Math.floor(Math.log10(low));
  const decades = Math.ceil(Math.log10(high)) - first;
  const factors = high / low > 300 ? [1] : [1, 2, 5];
  const values = Array.from({ length: decades + 1 }, (_, power) =>
    factors.map((factor) => Number(`${factor}e${first + power}`)),
  );
  return values.flat().filter((value) => value >= low && value <= high);
}

function ticksFor(values: readonly number[], log: boolean) {
  const span = ends(values);
  if (values.length > FEW_VALUES && !(log && span[1] / span[0] > 10)) return valueTicks(span, 7);
  const chosen = values.length > FEW_VALUES ? logTicks(span) : values;
  return chosen.map((value) => ({ value, label: formatNumber(value, 4) }));
}

function makeRuler(values: readonly number[], log: boolean, stretch: Span): Ruler {
  const warp = log ? Math.log10 : (value: number) => value;
  const [low = 0, high = 0] = ends(values).map(warp);
  const scale = linear([low, high], stretch);
  const shareOf = linear(stretch, [0, 1]);
  const placeOf = (value: number) => scale(warp(value));
  const valueAt = (place: number) => {
    const warped = low * (1 - shareOf(place)) + high * shareOf(place);
    return log ? 10 ** warped : warped;
  };
  const ticks = ticksFor(values, log).map(({ value, label }) => ({ at: placeOf(value), label }));
  return { stretch, values, placeOf, valueAt, ticks };
}

function numberLayout(column: Column, distinct: readonly Cell[], log: boolean) {
  const finite = [...Float64Array.from(distinct.filter(isNumber)).sort()];
  const usable = log ? finite.filter((value) => value > 0) : finite;
  const reach = column.metric ? REACH.metric : REACH.parameter;
  const body = usable.slice(...inliers(log ? usable.map(Math.log10) : usable, reach));
  if (body.length < 2) return undefined;
  const [low, high] = ends(body);
  const special = (...cells: Cell[]) => cells.filter((c) => distinct.includes(c)).map(slotFor);
  const beyond = (sign: string, edge: number, test: (value: number) => boolean) => {
    const values = finite.filter(test);
    const label = `${sign} ${formatNumber(edge, 3)}`;
    return values.length > 1 ? [{ label, values }] : values.map(slotFor);
  };
  const below = [...special(null, NaN, -Infinity), ...beyond("<", low, (value) => value < low)];
  const above = [...beyond(">", high, (value) => value > high), ...special(Infinity)];
  const room = (taken: number) => PADDING + taken * SLOT_SIZE + (taken ? PADDING : 0);
  const slots = [
    ...below.map((slot, index) => ({ ...slot, at: PADDING + index * SLOT_SIZE })),
    ...above.toReversed().map((slot, index) => ({ ...slot, at: 1 - PADDING - index * SLOT_SIZE })),
  ];
  const ruler = makeRuler(body, log, [room(below.length), 1 - room(above.length)]);
  return { slots: slots.sort((a, b) => a.at - b.at), ruler };
}

function categoryLayout(distinct: readonly Cell[]) {
  const compare = (a: Cell, b: Cell) =>
    isNumber(a) && isNumber(b) ? a - b : collator.compare(categoryKey(a), categoryKey(b));
  const slots = distinct
    .toSorted(compare)
    .map((value, index) => ({ ...slotFor(value), at: (index + 0.5) / distinct.length }));
  return { slots, ruler: undefined };
}

/** An axis for what `rows` hold. On a logarithmic one, zero and less get a slot of their own. */
export function makeAxis(column: Column, rows: readonly number[], log: boolean): Axis {
  const distinct = [...new Set(rows.map((row) => column.values[row] ?? null))];
  const numbers = column.kind === "number" ? numberLayout(column, distinct, log) : undefined;
  const { slots, ruler } = numbers ?? categoryLayout(distinct);
  const slotted = new Map(slots.flatMap(({ at, values }) => values.map((v) => [v, at] as const)));
  const placeOf = (value: Cell) => slotted.get(value) ?? ruler?.placeOf(Number(value)) ?? 0;
  const places = Float64Array.from(column.values as readonly Cell[], placeOf);
  const few = !ruler || (ruler.values.length <= FEW_VALUES && !column.metric);
  const stops = few ? [...new Set(distinct.map(placeOf))].sort((a, b) => a - b) : [];
  const gaps = stops.slice(1).map((stop, index) => stop - (stops[index] ?? 0));
  const spacing = few ? gaps.reduce((least, gap) => Math.min(least, gap), 0.5) : 0;
  return { column, log, slots, ruler, places, spacing };
}

/** A range if the stretch touches a finite number, and else the values in its slots. */
export function filterFor({ slots, ruler }: Axis, [from, to]: Span): Filter {
  const held = slots.filter(({ at }) => at >= from && at <= to).flatMap((slot) => slot.values);
  const bounds = ruler ? held.filter(isNumber) : [];
  if (ruler && from <= ruler.stretch[1] && to >= ruler.stretch[0]) {
    const [low, high] = ends(ruler.values);
    const digits = Math.min(17, 4 + Math.max(0, Math.log10(Math.abs(high / (high - low)))));
    const round = (place: number) => Number(ruler.valueAt(place).toPrecision(digits));
    bounds.push(from <= ruler.stretch[0] ? low : round(from));
    bounds.push(to >= ruler.stretch[1] ? high : round(to));
  }
  if (!bounds.length) return { among: held.map(categoryKey) };
  return { range: [...ends(bounds.sort((a, b) => a - b))] };
}

/** The stretches of an axis that a filter keeps, wherever it was set. */
export function stretchesOf({ slots, ruler }: Axis, filter: Filter): Span[] {
  const among = new Set("among" in filter ? filter.among : []);
  const [low, high] = "range" in filter ? filter.range : [NaN, NaN];
  const keeps = (v: Cell) => among.has(categoryKey(v)) || (isNumber(v) && v >= low && v <= high);
  const around = (at: number): Span => [at - PADDING / 2, at + PADDING / 2];
  const kept = slots.filter(({ values }) => values.some(keeps)).map(({ at }) => around(at));
  if (!ruler) return kept;
  if (among.size) return [...kept, ...ruler.values.filter(keeps).map(ruler.placeOf).map(around)];
  const [least, most] = ends(ruler.values);
  const [from, to] = [Math.max(low, least), Math.min(high, most)];
  return from <= to ? [...kept, [ruler.placeOf(from), ruler.placeOf(to)]] : kept;
}

/** The labels that fit when each needs `room`; slots come before ticks. */
export function marksOf({ slots, ruler }: Axis, room: number): (Mark | Slot)[] {
  const kept: Mark[] = [];
  for (const mark of [...slots, ...(ruler?.ticks ?? [])]) {
    if (kept.every(({ at }) => Math.abs(at - mark.at) >= room)) kept.push(mark);
  }
  return kept;
}

/** Multiples of these fill a square evenly. */
export const STRIDES = { x: 0.754877, y: 0.56984 };

/** Gives a row's pixel. Runs that share one of a few values are spread over at most `most`. */
export function spreadOut({ places, spacing }: Axis, length: number, most: number, stride: number) {
  const spread = Math.min(most, 0.4 * spacing * length);
  return (row: number) => {
    const place = (places[row] ?? 0) * length;
    // Near an end of the axis there is less room, and a mark must not be cut off.
    const room = Math.min(spread, Math.min(place, length - place));
    return place + (((row * stride + 0.5) % 1) - 0.5) * Math.max(room, 0);
  };
}
