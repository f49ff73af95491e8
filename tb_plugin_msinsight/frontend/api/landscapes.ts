import { getJson, type WireNumber } from "./client";

export interface LandscapeEntry {
  run: string;
  tag: string;
  /** The first and last epoch or step; one for a result; none if the tag does not say. */
  span: number[];
  records: number;
  written: WireNumber;
}

/** x, y and the loss. */
export type WirePoint = [WireNumber, WireNumber, WireNumber];

export interface Landscape {
  x: number[];
  y: number[];
  /** By row and column. */
  loss: WireNumber[][];
  /** Rows and columns as stored, before a large grid was thinned. */
  shape: [number, number];
  nonfinite: number;
  path: WirePoint[];
  intervals: number[];
  path_damaged: boolean;
  end_point: WirePoint | null;
  decomposition: string;
  unit: string;
}

export const getLandscapes = (signal: AbortSignal) =>
  getJson<{ landscapes: LandscapeEntry[] }>("api/landscapes", {}, signal);

export const getLandscape = ({ run, tag }: LandscapeEntry, signal: AbortSignal) =>
  getJson<Landscape>("api/landscape", { run, tag }, signal);
