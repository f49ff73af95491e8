/** Cuts an axis into the rows or the columns of a heat map. No DOM. */
import { clamp } from "../../lib/clamp";
import { formatNumber } from "../../lib/format";
import { t } from "../../strings";
import type { Cell } from "../columns";
import { categoryKey, type Filter } from "../selection";
import { type Axis, ends, FEW_VALUES, isNumber, type Ruler, type Slot } from "./axis";

const MOST_CATEGORIES = 24;

/** The fewest digits that tell the numbers apart. */
function labelsOf(numbers: readonly number[], digits: number): string[] {
  const labels = numbers.map((value) => formatNumber(value, digits));
  return new Set(labels).size === labels.length || digits > 16
    ? labels
    : labelsOf(numbers, digits + 1);
}

function rulerBins(
  { values, stretch: [from, to], placeOf, valueAt }: Ruler,
  count: number,
): Slot[] {
  if (values.length <= FEW_VALUES) {
    const labels = labelsOf(values, 4);
    return values.map((v, index) => ({ at: placeOf(v), label: labels[index] ?? "", values: [v] }));
  }
  const width = (to - from) / count;
  const edges = Array.from({ length: count + 1 }, (_, index) => valueAt(from + index * width));
  const labels = labelsOf(edges, 2);
  const binOf = (v: number) => Math.min(count - 1, Math.floor((placeOf(v) - from) / width));
  return labels.slice(1).map((label, index) => ({
    at: from + index * width,
    label: `${labels[index]} – ${label}`,
    values: values.filter((value) => binOf(value) === index),
  }));
}

/** In the axis's order. More runs fill more bins. */
export function binsOf({ slots, ruler }: Axis, runs: number): Slot[] {
  const count = clamp(Math.round(Math.sqrt(runs / 2)), 3, FEW_VALUES);
  if (ruler) return [...slots, ...rulerBins(ruler, count)].sort((a, b) => a.at - b.at);
  if (slots.length <= MOST_CATEGORIES) return [...slots];
  const values = slots.slice(MOST_CATEGORIES - 1).flatMap((slot) => slot.values);
  return [...slots.slice(0, MOST_CATEGORIES - 1), { at: 1, label: t.sweepPlots.others, values }];
}

/** Keeps just the values in a bin. */
export function binFilter({ ruler }: Axis, { values }: Slot): Filter {
  if (ruler && values.every(isNumber)) return { range: [...ends(values)] };
  return { among: values.map(categoryKey) };
}

/** Gives the position of a row's bin. */
export function binFinder({ column }: Axis, bins: readonly Slot[]) {
  const places = new Map<Cell | undefined, number>();
  for (const [place, { values }] of bins.entries()) for (const v of values) places.set(v, place);
  return (row: number) => places.get(column.values[row]) ?? 0;
}
