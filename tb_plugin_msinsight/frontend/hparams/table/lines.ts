/** The table's lines: one for each run, or for each set of runs that differ only by seed. */
import { computed } from "@preact/signals";
import { booleanCodec, urlSignal } from "../../state/url";
import type { Cell, Column } from "../columns";
import { sweep } from "../data";
import { categoryKey, competes, rankedRows, varyingParameters } from "../selection";

/** Its rows, the best first. */
export type Line = readonly [number, ...number[]];

/** Settings that say where a run is kept, which differs from seed to seed as well. */
const BOOKKEEPING =
  /(^|[._/])((out(put)?|log(ging)?|save|summary|ckpt|checkpoint|work|run)_?(dir|path)|run_(name|id))$/i;

export const groupSeeds = urlSignal("groupSeeds", false, booleanCodec);

/** For each row, a number that it shares with the runs of the same settings. */
const settingIds = computed(() => {
  const { runs, parameters } = sweep.value;
  const telling = varyingParameters.value.filter((p) => !p.seed && !BOOKKEEPING.test(p.name));
  const firstRows = new Map<string, number>();
  return runs.map((_, row) => {
    // That two runs recorded nothing does not make them alike.
    if (parameters.every(({ values }) => values[row] === null)) return row;
    const setting = JSON.stringify(telling.map(({ values }) => categoryKey(values[row])));
    if (!firstRows.has(setting)) firstRows.set(setting, row);
    return firstRows.get(setting) ?? row;
  });
});

export const lines = computed<readonly Line[]>(() => {
  if (!groupSeeds.value) return rankedRows.value.map((row) => [row]);
  const groups = new Map<number | undefined, [number, ...number[]]>();
  for (const row of rankedRows.value) {
    const id = settingIds.value[row];
    const group = groups.get(id);
    if (group) group.push(row);
    else groups.set(id, [row]);
  }
  return [...groups.values()];
});

export const runsOf = (line: Line) => line.map((row) => sweep.value.runs[row] ?? "");

export const countWith = (line: Line, status: string) =>
  line.filter((row) => sweep.value.statuses[row] === status).length;

export const distinctValues = (line: Line, column: Column): Cell[] => [
  ...new Set(line.map((row) => column.values[row] ?? null)),
];

export interface Spread {
  count: number;
  mean: number | null;
  /** The sample's standard deviation, which takes two runs. */
  deviation: number | null;
}

/** Of the runs whose scores count: a failed seed is never averaged in. */
export function spreadOf(line: Line, column: Column): Spread {
  const values = line
    .filter((row) => competes(row, column))
    .map((row) => Number(column.values[row]));
  const count = values.length;
  const mean = values.reduce((sum, value) => sum + value, 0) / count;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  return {
    count,
    mean: count ? mean : null,
    deviation: count > 1 ? Math.sqrt(squares / (count - 1)) : null,
  };
}
