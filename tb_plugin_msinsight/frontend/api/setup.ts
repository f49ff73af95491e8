import { getJson } from "./client";

export type Area = "env" | "pip" | "hyperparameter" | "seed" | "random" | "weights" | "data";

export interface SetupRow {
  area: Area;
  key: string;
  /** Null where that side lacks it. */
  a: string | null;
  b: string | null;
  affects_numbers: boolean;
  secret: boolean;
  noise: boolean;
  step: number | null;
  rank: number | null;
  note: string;
}

export interface Setup {
  rows: SetupRow[];
  /** Those to choose from, where one pack is looked at alone. */
  ranks: number[];
  notes: string[];
}

/** A pack, or with no file a run's hyperparameters. */
export interface Side {
  run: string;
  file: string;
}

export function getSetup(a: Side | undefined, b: Side, rank: number | null, signal: AbortSignal) {
  const query = { a: a?.run ?? "", a_file: a?.file ?? "", b: b.run, b_file: b.file, rank };
  return getJson<Setup>(`api/precision/setup/${b.file ? "packs" : "hparams"}`, query, signal);
}
