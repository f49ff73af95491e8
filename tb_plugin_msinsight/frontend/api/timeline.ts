import { apiUrl, getJson } from "./client";
import type { StepsQuery } from "./steps";

/** From and to, in microseconds on the trace's clock. */
export type Span = readonly [number, number];

export type Role =
  | "other"
  | "operator"
  | "kernel"
  | "communication"
  | "copy"
  | "launch"
  | "step"
  | "loader"
  | "module"
  | "span";

export interface Track {
  process: string;
  name: string;
  on_device: boolean;
  /** Rows are numbered through all tracks. */
  first_row: number;
  rows: number;
  events: number;
}

export interface Outline {
  tracks: Track[];
  extent: Span;
  /** The extent, or the first recorded stretch where most of the extent is pauses. */
  opening: Span;
  links: number;
  step: number | null;
  /** Of the step, if the trace marks it. */
  window: Span | null;
  previous_step: number | null;
  next_step: number | null;
}

/** Boxes as columns. One whose count is over 1 is a run, and names one of its events. */
export interface RowSlices {
  row: number;
  starts_ns: number[];
  lengths_ns: number[];
  busy_ns: number[];
  counts: number[];
  events: number[];
  /** Places in `names` and `roles`. */
  labels: number[];
  matches: number[] | null;
}

interface ArrowEnds {
  events: number[];
  rows: number[];
  starts: number[];
}

export interface Arrows {
  total: number;
  from: ArrowEnds;
  to: ArrowEnds;
}

export interface Slices {
  window: Span;
  rows: RowSlices[];
  names: string[];
  roles: Role[];
  steps: { numbers: number[]; starts: number[]; ends: number[] };
  /** The pixels in which a match of the search starts. */
  marks: number[];
  arrows: Arrows | null;
}

export type Relative = "parent" | "child" | "previous" | "next";

export interface TimelineEvent extends Record<Relative, number | null> {
  event: number;
  name: string;
  role: Role;
  type: string;
  shapes: string;
  scope: string;
  core: string;
  track: Pick<Track, "process" | "name" | "on_device">;
  row: number;
  start_us: number;
  duration_us: number;
  self_us: number;
  calls: number;
  mean_us: number;
  arrows: Arrows;
  /** Of the parent and the arrows' ends, by event. */
  names: Record<number, string>;
}

export interface Match {
  count: number;
  place: number | null;
  event: number | null;
}

export type Subject = Omit<StepsQuery, "step">;
export type SearchStart = { after: number } | { before: number } | { from: number };
export type SlicesQuery = {
  from: number;
  to: number;
  pixels: number;
  rows: string;
  search: string;
  arrows: number;
};

const ROOT = "api/steps/timeline";

export const getOutline = (query: StepsQuery, signal: AbortSignal) =>
  getJson<Outline>(ROOT, query, signal);

export const getSlices = (subject: Subject, query: SlicesQuery, signal: AbortSignal) =>
  getJson<Slices>(`${ROOT}/slices`, { ...subject, ...query }, signal);

export const getEvent = (subject: Subject, event: number, signal: AbortSignal) =>
  getJson<TimelineEvent>(`${ROOT}/event`, { ...subject, event }, signal);

export const getMatch = (subject: Subject, search: string, at: SearchStart, signal: AbortSignal) =>
  getJson<Match>(`${ROOT}/search`, { ...subject, search, ...at }, signal);

export const traceUrl = (query: StepsQuery) => apiUrl(`${ROOT}/download`, query);
