import { getJson } from "./client";

export interface DumpSource {
  run: string;
  version: number;
  /** Step and rank, ascending. */
  positions: [number, number][];
}

export interface PackSource {
  run: string;
  version: number;
  file: string;
}

export interface Sources {
  dumps: DumpSource[];
  packs: PackSource[];
}

/** What the routes that compare take. */
export type PrecisionQuery = {
  /** The run that is known to be good; empty to look at `b` alone. */
  a: string;
  b: string;
  /** Null for where the first divergence lies, or else the first. */
  step: number | null;
  rank: number | null;
  /** `1e-4`, or `float32=1e-4,bfloat16=0.02`; empty for the defaults. */
  tolerance: string;
};

export const getSources = (signal: AbortSignal) =>
  getJson<Sources>("api/precision/sources", {}, signal);
