import { apiUrl, getJson } from "./client";
import type { GraphQuery } from "./graph";

export const MARKS = ["reduced", "narrows", "dynamic"] as const;
export type Mark = (typeof MARKS)[number];

export interface TypedOperator extends Record<Mark, boolean> {
  id: string;
  name: string;
  module: string;
  type: string;
  precision_flag: string;
  inputs: string;
  outputs: string;
}

export interface DtypePage {
  operators: TypedOperator[];
  start: number;
  page_size: number;
  /** How many match. */
  total: number;
  /** Of the whole graph. */
  counts: Record<Mark | "all", number>;
}

type Asked = GraphQuery & { q: string; only: Mark | "" };

export function getDtypes(asked: Asked, start: number, signal?: AbortSignal) {
  return getJson<DtypePage>("api/graph/dtypes", { ...asked, start }, signal);
}

export function dtypesCsvUrl(asked: Asked): string {
  return apiUrl("api/graph/dtypes.csv", { ...asked });
}
