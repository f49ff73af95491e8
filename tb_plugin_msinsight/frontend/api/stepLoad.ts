import { getJson } from "./client";

export interface RankLoad {
  rank: number;
  /** Peaks, in bytes. */
  allocated: number | null;
  reserved: number | null;
  flops: { count: number; per_second: number | null; utilization: number | null } | null;
}

export interface Link {
  group: string;
  source: number;
  target: number;
  transport: string;
  bytes: number;
  time_us: number;
}

/** Every rank's load, and the links of one. */
export function getLoad(job: string, rank: number, signal?: AbortSignal) {
  return getJson<{ ranks: RankLoad[]; links: Link[] }>(
    "api/steps/ranks/load",
    { job, rank },
    signal,
  );
}
