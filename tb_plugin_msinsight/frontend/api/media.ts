import { apiUrl, getJson, type WireNumber } from "./client";
import type { TagKind } from "./runs";

export type MediaKind = Exclude<TagKind, "scalars">;

/** One record of a tag; `index` counts in file order. */
export type RecordAddress = { run: string; tag: string; index: number };

export interface RecordList {
  steps: number[];
  wall_times: WireNumber[];
  /** The indices of the records that a restart replaced. */
  replaced: number[];
}

export interface Histogram {
  step: number;
  wall_time: WireNumber;
  replaced: boolean;
  /** Between the reply's `edges`; `below` and `above` count what lies outside them. */
  counts: number[];
  below: number;
  above: number;
  /** At the reply's `percents`. Null, like `min`, `max` and `mean`, where no value is finite. */
  percentiles: number[] | null;
  min: WireNumber | null;
  max: WireNumber | null;
  mean: WireNumber | null;
  count: number;
  nan: number;
  pos_inf: number;
  neg_inf: number;
}

export interface Histograms {
  /** How many records the step range holds, apart from those that are `replaced`. */
  total: number;
  replaced: number;
  first_wall_time: WireNumber;
  edges: number[];
  percents: number[];
  /** The replaced ones first, then the others; both in step order. */
  histograms: Histogram[];
  errors: { step: number; message: string }[];
}

export type HistogramQuery = {
  run: string;
  tag: string;
  from: number | null;
  to: number | null;
  steps: number;
  outliers: 0 | 1;
};

export interface TextRecord {
  text: string;
  /** Of the whole text, in code points. */
  length: number;
}

export const getRecords = (kind: MediaKind, run: string, tag: string, signal: AbortSignal) =>
  getJson<RecordList>("api/records", { kind, run, tag }, signal);

export const getHistograms = (query: HistogramQuery, signal: AbortSignal) =>
  getJson<Histograms>("api/histograms", query, signal);

export const getText = (address: RecordAddress, limit: number | null, signal: AbortSignal) =>
  getJson<TextRecord>("api/text", { ...address, limit }, signal);

/** `written` makes the address change if the file is replaced and another image takes the index. */
export const imageUrl = (address: RecordAddress, written: number) =>
  apiUrl("api/image", { ...address, written });

export const imageDownloadUrl = (address: RecordAddress) =>
  apiUrl("api/image", { ...address, download: 1 });
