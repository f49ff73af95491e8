import { getJson } from "./client";

/** Which drawing a request is about. Without `graph`, the run's last one. */
export type GraphQuery = { run: string; graph?: string; stored: 0 | 1 };

/** The label of a phase is `backward`, `optimizer` or `auxiliary`; of a role, the role. */
export type GroupKind = "scope" | "page" | "phase" | "role";
export type NodeKind = "operator" | "input" | "parameter" | "constant" | "missing";

/** Ids are `s<number>` for groups and `n<number>` for nodes; a node's holds in both drawings. */
export interface Label {
  id: string;
  kind: GroupKind | NodeKind;
  label: string;
  /** A module's class or an operator's type; may be empty. */
  type: string;
}

interface Common extends Label {
  /** Of the (last) output, such as `32×6×28×28`; empty if unknown. */
  shape: string;
  dtype: string;
  operators: number;
  /** Trainable values. */
  parameters: number;
  /** How many identical blocks there are among its siblings, itself included. */
  repeat: number;
  /** Which use of a shared module this is, from 1; 0 if it has only one. */
  call: number;
}

export interface GroupItem extends Common {
  kind: GroupKind;
  children: number;
  /** The block that is repeated most often directly inside it. */
  holds: { type: string; count: number } | null;
}

export interface NodeItem extends Common {
  kind: NodeKind;
  attached: { id: string; label: string; shape: string }[];
  /** `no_body` for a call whose function the file does not hold. */
  note: string;
}

export type Item = GroupItem | NodeItem;

/** Between two children of one scope. Edges can form cycles. */
export interface Edge {
  from: string;
  to: string;
  /** 0 for an edge that only orders. */
  tensors: number;
  /** Where it carries one tensor of a known shape. */
  shape: string;
}

export interface Scope {
  id: string;
  /** At most 500, in the order of flow. */
  items: Item[];
  edges: Edge[];
}

export interface Outline {
  name: string;
  source: string;
  /** As the file counts them. */
  nodes: number;
  /** The operators that this drawing shows. */
  drawn: number;
  parameters: number;
  notes: string[];
  root: string;
  /** The scopes that are open at first. */
  open: string[];
  /** The root and those scopes. */
  scopes: Scope[];
}

/** For each channel, the sums other than 0 by item id. */
export type Channels = Record<string, Record<string, number>>;

export function isGroup(item: Item): item is GroupItem {
  return item.id.startsWith("s");
}

export async function getGraphNames(run: string, signal?: AbortSignal): Promise<string[]> {
  return (await getJson<{ graphs: string[] }>("api/graphs", { run }, signal)).graphs;
}

export function getOutline(query: GraphQuery, signal?: AbortSignal): Promise<Outline> {
  return getJson("api/graph", query, signal);
}

export async function getScopes(query: GraphQuery, ids: string[], signal?: AbortSignal) {
  const params = { ...query, scopes: ids.join(",") };
  return (await getJson<{ scopes: Scope[] }>("api/graph/scopes", params, signal)).scopes;
}

/** From the root to the item, or to the operator that holds it; empty if it is not drawn. */
export async function getPath(query: GraphQuery, id: string, signal?: AbortSignal) {
  return (await getJson<{ path: Label[] }>("api/graph/locate", { ...query, id }, signal)).path;
}

/** An overlay's route under `api/graph/overlay/`, and its own parameters. */
export interface OverlayQuery {
  name: string;
  params?: Record<string, string | number | null>;
}

export async function getOverlay(
  query: GraphQuery,
  overlay: OverlayQuery,
  scopes: string[],
  signal?: AbortSignal,
) {
  const params = { ...query, ...overlay.params, scopes: scopes.join(",") };
  const path = `api/graph/overlay/${overlay.name}`;
  return (await getJson<{ channels: Channels }>(path, params, signal)).channels;
}
