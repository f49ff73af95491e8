import { getJson } from "./client";
import type { GraphQuery } from "./graph";

/** The graph that the one on show is compared with. */
export type Baseline = { other_run: string; other_graph: string };

export type Status = "added" | "removed" | "changed";

/** Throughout, `a` is the baseline and `b` the graph on show. */
export interface Change {
  kind: "type" | "attribute" | "weights" | "inputs" | "shape" | "dtype";
  /** Which attribute. */
  key: string;
  a: string;
  b: string;
}

export interface Difference {
  status: Status;
  name: string;
  type: string;
  shape: string;
  /** The node's position in that graph. */
  a: number | null;
  b: number | null;
  /** For a removed node, the one in `b` after which it stood. */
  near: number | null;
  changes: Change[];
}

export interface Comparison {
  /** False for different models altogether; the lists are then empty. */
  related: boolean;
  shared: number;
  /** The lists may be cut short of these. */
  counts: Record<Status | "follows", number>;
  causes: Difference[];
  follows: Difference[];
}

export function getComparison(query: GraphQuery, baseline: Baseline, signal?: AbortSignal) {
  return getJson<Comparison>("api/graph/compare", { ...query, ...baseline }, signal);
}
