import { apiUrl, send } from "./client";
import type { Metric } from "./hparams";

/** The typical score with one parameter at `value`; `null` stands for missing. */
export interface CurvePoint {
  value: number | string | boolean | null;
  score: number;
  low: number;
  high: number;
}

export interface Effect {
  name: string;
  share: number;
  low: number;
  high: number;
  /** The parameters that only ever change with it. */
  copies: string[];
  log: boolean;
  /** Over its numbers, ascending. */
  curve: CurvePoint[];
  /** At its other values. */
  labels: CurvePoint[];
}

export interface Verdict {
  /** How many runs counted, the diverged ones included. */
  runs: number;
  diverged: number;
  needed: number;
  refusal: "few_runs" | "no_variation" | "flat_metric" | "no_signal" | "exhausted" | null;
}

export interface Importance extends Verdict {
  /** R² on held-out runs. */
  fit: number | null;
  model: "forest" | "process" | null;
  effects: Effect[];
  omitted: { name: string; why: "constant" | "identifier" | "copy" }[];
}

export interface Suggestion {
  values: Record<string, unknown>;
  predicted: number;
  low: number | null;
  high: number | null;
}

export interface Advice extends Verdict {
  suggestions: Suggestion[];
  /** The best run, with its score as `predicted`. */
  best: Suggestion | null;
  /** By the name of each parameter that is searched. */
  copies: Record<string, string[]>;
}

export type Ask<T> = (metric: Metric, runs: readonly string[], signal: AbortSignal) => Promise<T>;

/** Thousands of names don't fit in an address, so they are posted. */
function asker<T>(path: string): Ask<T> {
  return async ({ name, ...rest }, runs, signal) => {
    const init = { method: "POST", body: JSON.stringify({ runs }), signal };
    return (await send(apiUrl(path, { metric: name, ...rest }), init)).json();
  };
}

export const getImportance = asker<Importance>("api/hparams/importance");
export const getSuggestions = asker<Advice>("api/hparams/suggestions");
