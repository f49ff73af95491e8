import { getJson, type WireNumber } from "./client";
import type { Finding } from "./findings";
import type { PrecisionQuery } from "./precision";

export type Status = "same" | "noise" | "origin" | "inherited" | "only_a" | "only_b";
export type Counts = Partial<Record<Status, number>>;
export type Phase = "forward" | "backward" | "parameters_grad";
export type Cause = "parameter" | "argument" | "operation" | "backward" | "between" | "data";

export interface Frame {
  file: string;
  line: number;
  function: string;
  text: string;
}

export interface Place {
  step: number;
  rank: number | null;
  name: string;
  module: string | null;
  in_root: boolean;
  phase: Phase;
  source: Frame | null;
}

export interface Divergence extends Place {
  cause: Cause;
  slot: string;
  error: WireNumber | null;
  tolerance: number | null;
}

export interface Unmatched {
  count: number;
  first: Place[];
}

export interface Verdict {
  verdict: string;
  first_divergence: Divergence | null;
  first_nonfinite: Place | null;
  unrelated: boolean;
  compared: number;
  only_in_a: Unmatched;
  only_in_b: Unmatched;
  findings: Finding[];
  notes: string[];
  /** The step and rank on show; null if the runs share none. */
  position: [number, number] | null;
}

export interface Point {
  /** In order of execution. */
  index: number;
  key: string;
  phase: Phase;
  status: Status;
  /** Infinite for another shape, dtype or kind of non-finite value; null on one side only. */
  error: WireNumber | null;
  tolerance: number | null;
}

export interface ErrorCurve {
  total: number;
  start: number;
  end: number;
  first: number | null;
  counts: Counts;
  points: Point[];
}

interface Branch {
  id: string;
  opens: boolean;
  below: Counts;
}

export interface EntryRow extends Branch, Point {
  kind: "entry";
  name: string;
  type: string;
  /** Empty unless it differs. */
  type_in_a: string;
  call: number;
  first: boolean;
}

export type TreeRow =
  | EntryRow
  | (Branch & { kind: "pass"; id: Phase })
  | (Branch & { kind: "range"; span: [number, number] });

export type Shown = "all" | "differing" | "origins" | "unmatched";
export type TreeQuery = PrecisionQuery & { filter: string; show: Shown };

export interface Levels {
  /** By the id of the row that they are inside; the root's is empty. */
  levels: Record<string, TreeRow[]>;
  path: string[];
  matches: number | null;
}

export const STATISTICS = ["max", "min", "mean", "norm"] as const;

export interface Value extends Record<(typeof STATISTICS)[number], WireNumber | null> {
  role: "input" | "output" | "parameter";
  name: string;
  dtype: string;
  shape: number[];
  literal: string | number | boolean | null;
  checksum: string | null;
  saved: boolean;
}

export interface ValuePair {
  a: Value | null;
  b: Value | null;
  error: WireNumber | null;
  tolerance: number | null;
  differs: boolean;
}

export interface EntryDetails extends Point {
  key_in_a: string | null;
  values: ValuePair[];
  stack: Frame[];
}

export const getVerdict = (query: PrecisionQuery, signal: AbortSignal) =>
  getJson<Verdict>("api/precision/verdict", query, signal);

export const getErrors = (
  query: PrecisionQuery,
  range: { start: number; end: number } | undefined,
  signal: AbortSignal,
) => getJson<ErrorCurve>("api/precision/errors", { ...query, ...range }, signal);

export const getLevels = (query: TreeQuery, node: string[], reveal: string, signal: AbortSignal) =>
  getJson<Levels>("api/precision/tree", { ...query, node, reveal }, signal);

export const getEntry = (query: PrecisionQuery, entry: string, signal: AbortSignal) =>
  getJson<EntryDetails | null>("api/precision/entry", { ...query, entry }, signal);
