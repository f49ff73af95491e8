import { apiUrl, getJson, type WireNumber } from "./client";
import type { RecordAddress } from "./media";

/** An empty `slice` asks for the default one. */
export type SliceAddress = RecordAddress & { slice: string };

export interface Distribution {
  min: number;
  max: number;
  min_text: string;
  max_text: string;
  mean: WireNumber;
  std: WireNumber;
  counts: number[];
}

export interface Statistics {
  count: number;
  zeros: number;
  nan: number;
  pos_inf: number;
  neg_inf: number;
  /** A position in row-major order. */
  first_nonfinite: number | null;
  finite: Distribution | null;
}

/** What a slice takes from one axis of its tensor. `length` is null where it drops the axis. */
export interface SliceAxis {
  start: number;
  step: number;
  length: number | null;
}

export interface Slice {
  text: string;
  shape: number[];
  axes: SliceAxis[];
  /** The size of its table. */
  rows: number;
  columns: number;
  statistics: Statistics;
}

export interface TensorInfo {
  step: number;
  wall_time: WireNumber;
  dtype: string;
  shape: number[];
  numeric: boolean;
  statistics: Statistics;
  /** Why `slice` is the default one rather than the one asked for. */
  slice_error: string | null;
  slice: Slice;
}

/** Flags for what a cell holds besides finite values. */
export const MARK = { nan: 1, posInf: 2, negInf: 4, noFinite: 8 } as const;

/** Cells in row-major order, each standing for a block of values. */
export interface HeatGrid {
  rows: number;
  columns: number;
  block_rows: number;
  block_columns: number;
  /** Each block's finite extremes. `high` is null where the blocks are single values. */
  low: number[];
  high: number[] | null;
  marks: number[] | null;
}

export type Extent = { rows: number; columns: number };
export type CellRange = Extent & { row: number; column: number };

export interface Cells {
  row: number;
  column: number;
  cells: string[][];
}

export const getTensor = (address: SliceAddress, signal: AbortSignal) =>
  getJson<TensorInfo>("api/tensor", address, signal);

export const getHeatGrid = (address: SliceAddress, most: Extent, signal: AbortSignal) =>
  getJson<HeatGrid>("api/tensor/heatmap", { ...address, ...most }, signal);

export const getCells = (address: SliceAddress, range: CellRange, signal: AbortSignal) =>
  getJson<Cells>("api/tensor/cells", { ...address, ...range }, signal);

export const npyUrl = (address: SliceAddress) => apiUrl("api/tensor/npy", address);
