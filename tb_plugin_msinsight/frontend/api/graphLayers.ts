import { getJson } from "./client";
import type { GraphQuery } from "./graph";

export interface Cost {
  parameters: number;
  /** `null` if nothing could be estimated. */
  flops: number | null;
  /** How many operators `flops` leaves out. */
  unknown: number;
}

export interface Layer extends Cost {
  /** In the simplified drawing. */
  id: string;
  /** Its last operator, which is in both drawings. */
  node: string;
  /** Its place in the forward pass, from 1. */
  number: number;
  name: string;
  type: string;
  shape: string;
  size: number | null;
}

export interface LayerPage {
  layers: Layer[];
  start: number;
  page_size: number;
  totals: Cost & { layers: number; per_sample: boolean };
}

/** `sort` is a column's key, after a `-` for descending order. */
export function getLayers(query: GraphQuery, sort: string, start: number, signal?: AbortSignal) {
  return getJson<LayerPage>("api/graph/layers", { ...query, sort, start }, signal);
}
