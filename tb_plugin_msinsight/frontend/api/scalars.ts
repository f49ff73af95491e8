import { apiUrl, getJson, type WireNumber } from "./client";

export const AXES = ["step", "relative", "wall"] as const;
export type Axis = (typeof AXES)[number];

export interface CurveQuery {
  points: number;
  smoothing?: number;
  /** What `from` and `to` measure. */
  axis?: Axis;
  from?: number;
  to?: number;
  /** 1 adds each line's nearest record beyond either end of the range. */
  neighbours?: 0 | 1;
}

/** The arrays are parallel and in file order. */
export interface Curve {
  steps: number[];
  values: WireNumber[];
  wall_times: WireNumber[];
  /** 0 for the last attempt; for a replaced record, the attempt that wrote it. */
  lines: number[];
  smoothed: WireNumber[];
  total: number;
  exact: boolean;
  nonfinite: Record<Exclude<WireNumber, number>, number>;
  restarts: { step: number; wall_time: WireNumber }[];
  restart_count: number;
  first_wall_time: WireNumber | null;
  last: { step: number; wall_time: WireNumber; value: WireNumber; smoothed: WireNumber } | null;
}

export const getCurve = (run: string, tag: string, query: CurveQuery, signal: AbortSignal) =>
  getJson<Curve>("api/scalars", { run, tag, ...query }, signal);

/** In the order of `runs`; null for one that is gone, or no longer holds the tag. */
export async function getCurves(
  runs: readonly string[],
  tag: string,
  query: CurveQuery,
  signal: AbortSignal,
): Promise<(Curve | null)[]> {
  const params = { run: runs, tag, ...query };
  return (await getJson<{ curves: (Curve | null)[] }>("api/scalars/batch", params, signal)).curves;
}

export const scalarsCsvUrl = (runs: readonly string[], tags: readonly string[]) =>
  apiUrl("api/scalars.csv", { run: runs, tag: tags });
