import { getJson, type Params, type WireNumber } from "./client";
import type { Frame } from "./divergence";
import type { Finding } from "./findings";
import type { PrecisionQuery } from "./precision";
import type { HeatGrid, Slice } from "./tensors";

export const PHASES = ["forward", "backward", "parameters_grad"] as const;
export type Phase = (typeof PHASES)[number];

export const STATISTICS = ["max", "min", "mean", "norm"] as const;
/** Null where it was not recorded. */
export type Figures = Record<(typeof STATISTICS)[number], WireNumber | null>;

export type RuleName =
  | "overflow"
  | "too_large"
  | "too_small"
  | "all_zero"
  | "out_of_range"
  | "vanishing_gradient"
  | "exploding_gradient"
  | "weight_unchanged"
  | "weight_change_large"
  | "weight_change_small";

export interface ValueName {
  role: "input" | "output" | "parameter";
  name: string;
}

export interface Value extends ValueName, Figures {
  /** Empty if it is no tensor. */
  dtype: string;
  shape: number[];
  literal: string | number | boolean | null;
  saved: boolean;
  hits: RuleName[];
}

export interface EntryRow {
  /** Its place in the order of execution. */
  index: number;
  key: string;
  name: string;
  type: string;
  phase: Phase;
  call: number;
  /** Its first value that a rule hit, or else its first output. */
  value: Value | null;
  hits: RuleName[];
}

export interface Entry extends EntryRow {
  values: Value[];
  /** The innermost frame in the user's own code. */
  source: Frame | null;
  frames: Frame[];
  advice: { rule: RuleName; text: string; advice: string }[];
}

export interface RuleResult {
  name: RuleName;
  on: boolean;
  defaults: Partial<Record<"below" | "above", number>>;
  /** How many entries it hit. */
  entries: number;
  /** Why it cannot be checked. */
  note: string | null;
}

export interface Exploration {
  step: number;
  rank: number;
  notes: string[];
  total: number;
  /** How many entries pass the filters. */
  count: number;
  start: number;
  page_size: number;
  rows: EntryRow[];
  rules: RuleResult[];
  entry: Entry | null;
}

export interface Course {
  key: string;
  steps: number[];
  /** For each of the entry's values, at each step; null where a step lacks it. */
  values: (Figures | null)[][];
}

export interface Picture {
  shape: number[];
  slice: Pick<Slice, "text" | "shape" | "axes" | "statistics">;
  /** Null if the slice holds no numbers. */
  grid: HeatGrid | null;
}

export interface Side extends Picture {
  run: string;
  step: number;
  dtype: string;
}

export interface TensorErrors {
  count: number;
  differing: number;
  nonfinite: number;
  first_nonfinite: number[] | null;
  cosine: number | null;
  max_absolute: WireNumber;
  max_absolute_at: number[] | null;
  mean_absolute: WireNumber;
  max_relative: WireNumber;
  max_relative_at: number[] | null;
  relative_norm: WireNumber | null;
}

export interface TensorPair {
  /** Null if the dump has no saved tensor; nothing else is then sent. */
  entry: { key: string; phase: Phase } | null;
  entries: string[];
  values: ValueName[];
  value: ValueName;
  a: Side | null;
  b: Side | null;
  difference: Picture | null;
  errors: TensorErrors | null;
  hint: string | null;
  notes: string[];
  slice_error: string | null;
}

export const getExploration = (asked: PrecisionQuery & Params, signal: AbortSignal) =>
  getJson<Exploration>("api/precision/explore", asked, signal);

export const getCourse = (asked: Params, signal: AbortSignal) =>
  getJson<Course>("api/precision/course", asked, signal);

export const getWatchFindings = (b: string, signal: AbortSignal) =>
  getJson<{ findings: Finding[] }>("api/precision/watch", { b }, signal);

export const getTensorPair = (asked: PrecisionQuery & Params, signal: AbortSignal) =>
  getJson<TensorPair>("api/precision/tensors", asked, signal);
