/** The one selection that links the views: filters narrow the rows, and picks single some out. */
import { computed, signal } from "@preact/signals";
import { matchingRuns } from "../state/runs";
import { stableList } from "../state/stable";
import { booleanCodec, jsonCodec, listCodec, urlSignal } from "../state/url";
import type { Column } from "./columns";
import { columnsByKey, metricColumns, sweep, target } from "./data";

/** An inclusive range, or the values to keep as `categoryKey` spells them. */
export type Filter = { range: [number, number] } | { among: string[] };

/** `null` is kept apart from the text "null". */
export const categoryKey = (value: Column["values"][number] | undefined) =>
  value === null || value === undefined ? "" : `=${value}`;

function isFilters(value: unknown): value is Record<string, Filter> {
  const isFilter = (filter: { range?: unknown; among?: unknown } | null) =>
    Array.isArray(filter?.range)
      ? filter.range.length === 2 && filter.range.every(Number.isFinite)
      : Array.isArray(filter?.among);
  return typeof value === "object" && value !== null && Object.values(value).every(isFilter);
}

/** By column key. A brush on an axis and a filter on a table's column are the same thing. */
export const filters = urlSignal<Record<string, Filter>>("filters", {}, jsonCodec(isFilters));

export function setFilter(key: string, filter: Filter | undefined): void {
  const others = Object.entries(filters.value).filter(([other]) => other !== key);
  filters.value = Object.fromEntries(filter ? [...others, [key, filter]] : others);
}

/** The filter box's expression, as a test of a row. */
export const rowTest = signal<((row: number) => boolean) | undefined>(undefined);

/** Every run that matches the run selector's filter, ticked or not: a sweep is read as a whole. */
export const allRows = computed(() => {
  const matching = new Set(matchingRuns.value.map((run) => run.name));
  return sweep.value.runs.flatMap((run, row) => (matching.has(run) ? [row] : []));
});

function passes(column: Column, filter: Filter): (row: number) => boolean {
  if ("among" in filter) {
    const among = new Set(filter.among);
    return (row) => among.has(categoryKey(column.values[row]));
  }
  const [low, high] = filter.range;
  return (row) => {
    const value = column.values[row];
    return typeof value === "number" && value >= low && value <= high;
  };
}

/** The rows that pass every filter but those on the columns `keys`. */
export function rowsDespite(keys: readonly string[]): number[] {
  const tests = Object.entries(filters.value).flatMap(([key, filter]) => {
    const column = columnsByKey.value.get(key);
    return column && !keys.includes(key) ? [passes(column, filter)] : [];
  });
  if (rowTest.value) tests.push(rowTest.value);
  return allRows.value.filter((row) => tests.every((test) => test(row)));
}

/** The rows that pass every filter. */
export const rows = computed(() => rowsDespite([]));

/** Whether a run's score counts: a diverged or unfinished run never wins. */
export function competes(row: number, column: Column): boolean {
  return sweep.value.statuses[row] === "ok" && Number.isFinite(column.values[row]);
}

/** Sorted once, so that a brush only has to filter it. */
const ranking = computed(() => {
  const column = target.value;
  if (!column) return allRows.value;
  const sign = column.metric?.goal === "max" ? -1 : 1;
  const score = (row: number) => sign * (column.values[row] ?? 0);
  const ranked = allRows.value.filter((row) => competes(row, column));
  const rest = allRows.value.filter((row) => !competes(row, column));
  return [...ranked.sort((a, b) => score(a) - score(b)), ...rest];
});

/** `rows`, the best at the target first and those that do not compete last. */
export const rankedRows = computed(() => {
  const kept = new Uint8Array(sweep.value.runs.length);
  for (const row of rows.value) kept[row] = 1;
  return ranking.value.filter((row) => kept[row]);
});

/** The names of the runs that were clicked, for curves and for the side-by-side view. */
export const picked = urlSignal<readonly string[]>("picked", [], listCodec);

export const pickedRows = computed(() =>
  picked.value.map((run) => sweep.value.runs.indexOf(run)).filter((row) => row >= 0),
);

export function togglePicked(row: number): void {
  const run = sweep.value.runs[row] ?? "";
  const others = picked.value.filter((other) => other !== run);
  picked.value = others.length < picked.value.length ? others : [...others, run];
}

/** The row under the pointer, in any view. */
export const hovered = signal<number | undefined>(undefined);

export const hideConstant = urlSignal("hideConstant", true, booleanCodec);
export const hiddenColumns = urlSignal<readonly string[]>("hidden", [], listCodec);

/** The parameters in which the runs of `allRows` differ; lacking one is a difference. */
export const varyingParameters = stableList<Column>(() => {
  const among = allRows.value;
  return sweep.value.parameters.filter(({ values }) =>
    among.some((row) => !Object.is(values[row], values[among[0] ?? row])),
  );
});

/** For the table and the axes. With one run nothing varies, so nothing is hidden for that. */
export const shownColumns = stableList<Column>(() => {
  const all = !hideConstant.value || allRows.value.length < 2;
  const parameters = all ? sweep.value.parameters : varyingParameters.value;
  return [...parameters, ...metricColumns.value].filter(
    ({ key }) => !hiddenColumns.value.includes(key),
  );
});
