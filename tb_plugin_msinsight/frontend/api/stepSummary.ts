/** The Summary, Ranks, Input pipeline and Memory views. Null is what a capture cannot tell. */
import { getJson } from "./client";
import type { Finding, Severity } from "./findings";
import type { StepsQuery } from "./steps";

export type Layer =
  | "compute_us"
  | "communication_us"
  | "free_us"
  | "data_us"
  | "forward_us"
  | "backward_us"
  | "fp_and_bp_us"
  | "train_us"
  | "optimizer_us"
  | "tail_us"
  | "other_us"
  | "unsplit_us";
export type Measure = Layer | "duration_us" | "wait_us" | "transfer_us" | "launched_compute_us";
export type Values = (number | null)[];
export type Range = readonly [number, number];

export interface StepFigures {
  /** Those that the figures cover: warm-up is left out. */
  steps: number;
  warm_up: number;
  outliers: number;
  estimated: boolean;
  whole_capture: boolean;
  /** The median, and a deviation that outliers do not move. */
  typical_us: number;
  spread_us: number;
  mean_us: number;
  p10_us: number;
  p90_us: number;
  shortest_us: number;
  longest_us: number;
}

export interface BriefOperator {
  name: string;
  short_name: string;
  calls: number;
  time_us: number;
  /** Of all operators' time, from 0 to 1. */
  share: number;
}

export interface Summary {
  verdict: { kind: string; message: string; severity: Severity | null; saving_us: number | null };
  findings: Finding[];
  figures: StepFigures | null;
  operators: BriefOperator[];
  operators_per_step: boolean;
}

/** A bar is one step, or the mean of a run of steps. Its layers add up to its `duration_us`. */
export interface Bars {
  /** How many steps the rank has, and the positions from and up to which the bars reach. */
  total: number;
  range: Range;
  counts: number[];
  first: number[];
  last: number[];
  duration_us: number[];
  /** Each bar's longest step, and its time. */
  slowest: number[];
  longest_us: number[];
  layers: { key: Layer; values: number[] }[];
  /** Times that are no layer, but lie within or beside the stack. */
  beside: { key: "data_us" | "launched_compute_us"; values: Values }[];
  /** How many of each bar's steps are such. */
  warm_up: number[];
  outliers: number[];
  stubs: number[];
  estimated: boolean;
  whole_capture: boolean;
}

export interface RankRow {
  rank: number;
  worker: string;
  stage: number | null;
  steps: number;
  straggler: boolean;
  /** Of a mean step, or of the chosen one. */
  times: Partial<Record<Measure, number>>;
}

export interface Ranks {
  ranks: RankRow[];
  world_size: number | null;
  /** What the heat map can show, and the one in which the ranks most likely differ. */
  measures: Measure[];
  telling: Measure;
  waits_inferred: boolean;
  stages_inferred: boolean;
  findings: Finding[];
}

/** Ranks down and steps across, in row-major order. A cell is the largest value of its steps. */
export interface RankGrid {
  ranks: number[];
  first: number[];
  last: number[];
  values: Values;
  /** The step of each value; null where every column is one step. */
  steps: Values | null;
  /** The range of the values after warm-up. */
  low: number;
  high: number;
}

export interface InputStage {
  name: string;
  stage: string;
  calls: number | null;
  mean_us: number | null;
  queue_fill: number | null;
  detail: string;
}

export interface InputPipeline {
  stages: InputStage[];
  wait: { step: number | null; mean_us: number; longest_us: number; share: number } | null;
  single_process_loader: boolean;
  findings: Finding[];
}

export interface MemoryCurve {
  times_us: number[];
  allocated: Values;
  reserved: Values;
  range: Range;
  /** All that was recorded, or the stretch that holds `range`. */
  extent: Range;
  /** The steps between long pauses in the recording. Empty if there was none. */
  stretches: { first: number; last: number; range: Range }[];
  capacity: number | null;
  /** Within `range`. */
  peak: { bytes: number; time_us: number; step: number | null } | null;
  peak_reserved: number | null;
}

export interface DeviceMemory {
  devices: string[];
  device: string;
  curve: MemoryCurve;
  users: { name: string; bytes: number; allocations: number }[];
  /** Whether the chosen step has a place on the memory's clock. */
  of_step: boolean;
  findings: Finding[];
}

export const getSummary = (query: StepsQuery, signal: AbortSignal) =>
  getJson<Summary>("api/steps/summary", query, signal);

export const getBars = (
  { job, rank }: StepsQuery,
  range: Range | null,
  only: "data_us" | undefined,
  signal: AbortSignal,
) =>
  getJson<Bars>("api/steps/bars", { job, rank, only, start: range?.[0], stop: range?.[1] }, signal);

export const getRanks = ({ job, step }: StepsQuery, signal: AbortSignal) =>
  getJson<Ranks>("api/steps/ranks", { job, step }, signal);

export const getRankGrid = (job: string, measure: Measure, signal: AbortSignal) =>
  getJson<RankGrid>("api/steps/ranks/grid", { job, measure }, signal);

export const getInputPipeline = (query: StepsQuery, signal: AbortSignal) =>
  getJson<InputPipeline>("api/steps/pipeline", query, signal);

export const getMemory = (
  query: StepsQuery,
  device: string,
  range: Range | null,
  signal: AbortSignal,
) =>
  getJson<DeviceMemory>(
    "api/steps/memory",
    { ...query, device, start_us: range?.[0], end_us: range?.[1] },
    signal,
  );
