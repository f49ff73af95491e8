import { getJson } from "./client";
import type { GraphQuery, Label } from "./graph";

/** An item, and where to find it. */
export interface Mention extends Label {
  /** The scopes around it, with slashes between them. */
  scope: string;
  phase: "forward" | "backward" | "optimizer" | "auxiliary";
  /** Whether only the stored drawing shows it. */
  hidden: boolean;
}

/** Each is empty if unknown. */
export interface TensorType {
  shape: string;
  dtype: string;
}

/** A neighbour, with the tensor that passes between it and the item. */
export interface Link extends Mention, TensorType {
  /** Whether the edge only orders. */
  control: boolean;
  /** A constant's. */
  value: string;
  /** A parameter's tags. */
  histograms: string[];
}

/** The first entries of a list of `total`. */
export interface Bounded<T> {
  total: number;
  items: T[];
}

export interface Details extends Mention {
  /** In full. */
  name: string;
  inputs: Bounded<Link>;
  /** Of a group, the tensors that leave it. */
  outputs: Bounded<TensorType>;
  users: Bounded<Link>;
  /** The trainable values that it holds or reads. */
  values: number;
  /** Keys of `t.inspect.notes`. */
  notes: string[];
  /** These four are a node's. */
  op?: string;
  module?: string;
  attributes?: [name: string, value: string][];
  histograms?: string[];
  /** These three are a group's. */
  operators?: number;
  types?: [type: string, count: number][];
  parameters?: Bounded<Link>;
}

export interface Hit extends Mention {
  shape: string;
}

export interface Found {
  total: number;
  /** The best, first. */
  hits: Hit[];
  /** Whether the text was read as a regular expression. */
  regex: boolean;
}

export function getDetails(query: GraphQuery, id: string, signal?: AbortSignal): Promise<Details> {
  return getJson("api/graph/details", { ...query, id }, signal);
}

export function searchGraph(query: GraphQuery, q: string, signal?: AbortSignal): Promise<Found> {
  return getJson("api/graph/search", { ...query, q }, signal);
}
