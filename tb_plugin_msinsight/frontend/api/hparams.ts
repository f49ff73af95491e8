import { getJson, type WireNumber } from "./client";

export type Status = "ok" | "diverged" | "unfinished";
export type Goal = "min" | "max";
export const SUMMARIES = ["last", "best", "mean"] as const;
export type Summary = (typeof SUMMARIES)[number];

export interface WireParameter {
  name: string;
  kind: "number" | "category";
  /** `null` where a run lacks it. In a number column, strings spell the non-finite numbers. */
  values: (number | string | boolean | null)[];
  log: boolean;
  seed: boolean;
}

export interface MetricInfo {
  name: string;
  /** Guessed from the name. */
  goal: Goal;
  /** Whether it is a scalar tag, and so has a best value and a mean, in some run. */
  curve: boolean;
}

/** Every run, as parallel arrays. */
export interface WireSweep {
  runs: string[];
  statuses: Status[];
  parameters: WireParameter[];
  /** The most likely targets first. */
  metrics: MetricInfo[];
}

/** How to get one number from each run. */
export type Metric = { name: string; goal: Goal; summary: Summary; last: number };

/** Only the runs that have the metric. */
export type WireScores = { runs: string[]; values: WireNumber[] };

export const getSweep = (signal: AbortSignal) => getJson<WireSweep>("api/hparams", {}, signal);

export function getScores({ name, ...rest }: Metric, signal: AbortSignal) {
  return getJson<WireScores>("api/hparams/scores", { metric: name, ...rest }, signal);
}
