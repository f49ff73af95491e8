import { apiUrl, getJson, send } from "./client";

/** The kinds of record that are listed by tag, in the order in which the page shows them. */
export const TAG_KINDS = ["scalars", "histograms", "images", "tensors", "texts"] as const;
export type TagKind = (typeof TAG_KINDS)[number];

export interface RunInfo extends Record<TagKind, string[]> {
  name: string;
  /** Everything that the run holds, also what has no tags, such as "graphs". */
  kinds: string[];
  last_step: number | null;
  /** Seconds since 1970. */
  last_update: number | null;
  loss_tag: string | null;
  /** Changes whenever the run's data does. */
  version: number;
}

export interface Problem {
  path: string;
  message: string;
  offset: number | null;
  run: string | null;
}

export interface Status {
  version: number;
  loading: boolean;
  progress: { bytes_done: number; bytes_total: number };
}

export interface Listing extends Status {
  logdirs: string[];
  runs: RunInfo[];
  problems: Problem[];
}

export const getStatus = (signal: AbortSignal) => getJson<Status>("api/status", {}, signal);

export const getListing = (signal: AbortSignal) => getJson<Listing>("api/runs", {}, signal);

/** Asks the server to look at the disk now. */
export const requestRefresh = () => send(apiUrl("api/refresh"), { method: "POST" });
