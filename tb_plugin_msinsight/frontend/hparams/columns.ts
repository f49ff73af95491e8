/** Hyperparameters and metrics in one form, for every view. A row is a run's position. */
import type { Metric, Status, WireParameter, WireScores } from "../api/hparams";
import { formatNumber } from "../lib/format";
import { t } from "../strings";

interface Common {
  /** Unique: `p:<name>` or `m:<name>`. */
  key: string;
  name: string;
  seed: boolean;
  /** Set for a metric. */
  metric?: Metric;
}

export interface NumberColumn extends Common {
  kind: "number";
  /** `null` where it is missing; NaN and the infinities are values. */
  values: readonly (number | null)[];
  /** Whether a logarithmic axis suits it. */
  log: boolean;
}

export interface CategoryColumn extends Common {
  kind: "category";
  values: readonly (string | number | boolean | null)[];
}

export type Column = NumberColumn | CategoryColumn;
export type Cell = Column["values"][number];

export interface Sweep {
  runs: readonly string[];
  statuses: readonly Status[];
  parameters: readonly Column[];
}

export function parameterColumn({ name, kind, values, log, seed }: WireParameter): Column {
  const common = { key: `p:${name}`, name, seed };
  if (kind === "category") return { ...common, kind, values };
  return { ...common, kind, log, values: values.map((v) => (v === null ? null : Number(v))) };
}

export function metricColumn(metric: Metric, runs: readonly string[], scores: WireScores) {
  const byRun = new Map(scores.runs.map((run, place) => [run, Number(scores.values[place])]));
  const values = runs.map((run) => byRun.get(run) ?? null);
  const column: NumberColumn = {
    key: `m:${metric.name}`,
    name: metric.name,
    kind: "number",
    values,
    log: false,
    seed: false,
    metric,
  };
  return column;
}

/** A hyperparameter is spelt in full; a metric is rounded. */
export function cellText(column: Column, row: number): string {
  const value = column.values[row] ?? null;
  if (value === null) return t.hparams.missing;
  return column.metric && typeof value === "number" ? formatNumber(value) : String(value);
}
