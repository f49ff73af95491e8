import { apiUrl, getJson } from "./client";
import type { StepsQuery } from "./steps";

export type Side = "device" | "host";
export type Grouping = "type" | "name" | "shape" | "module";

/** What the figures of a reply cover. */
export interface Coverage {
  side: Side;
  sides: Side[];
  /** 0 where the capture marks none. */
  steps: number;
  mean_step: boolean;
  notes: string[];
}

export interface OperatorRow {
  name: string;
  shapes: string;
  core: string;
  calls: number;
  total_us: number;
  self_us: number;
  mean_us: number | null;
  longest_us: number | null;
  share: number;
}

export interface OperatorTable extends Coverage {
  by: Grouping;
  rows: OperatorRow[];
  start: number;
  page_size: number;
  count: number;
  self_us: number;
  has_shapes: boolean;
  has_modules: boolean;
}

export interface Frame {
  id: number;
  parent: number;
  name: string;
  kind: "root" | "module" | "span" | "loader" | "operator" | "kernel";
  calls: number;
  self_us: number;
  total_us: number;
  hit: boolean;
  /** The time under frames that the search finds, drawn or not. */
  matched_us: number;
}

export interface Flame extends Coverage {
  /** Each after its parent and its wider siblings. */
  frames: Frame[];
  /** The first frame's ancestors. */
  path: { id: number; name: string }[];
  total_us: number;
}

export interface Change {
  name: string;
  before_us: number;
  after_us: number;
  change_us: number;
  status: "new" | "vanished" | "";
  calls_before: number | null;
  calls_after: number | null;
}

export interface Comparison {
  verdict: string;
  step: Change | null;
  parts: Change[];
  operators: Change[];
  per_step: boolean;
  notes: string[];
}

type Searched = StepsQuery & { side: Side; search: string };
type TableQuery = Searched & { by: Grouping; sort: string };
/** A rank of null is the mean of all. */
type CompareQuery = Omit<StepsQuery, "rank"> & {
  rank: number | null;
  base: string;
  base_rank: number | null;
};

export const getOperators = (query: TableQuery, start: number, signal: AbortSignal) =>
  getJson<OperatorTable>("api/steps/operators", { ...query, start }, signal);

export const operatorsCsvUrl = (query: TableQuery) => apiUrl("api/steps/operators.csv", query);

export const getFlame = (query: Searched, root: number, signal: AbortSignal) =>
  getJson<Flame>("api/steps/flame", { ...query, root }, signal);

export const getComparison = (query: CompareQuery, signal: AbortSignal) =>
  getJson<Comparison>("api/steps/compare", query, signal);
