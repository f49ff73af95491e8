/** What the page asks of the layout worker, and its answer. Nothing in this folder needs a DOM. */
import type { Point, Size } from "../geometry";

/** Between two blocks, by their positions in the job. */
export interface Link {
  from: number;
  to: number;
}

/** One scope's children. Those `aside` stand beside the rest, and have no effect on them. */
export interface Job {
  blocks: (Size & { aside: boolean })[];
  links: Link[];
}

export interface Arrangement extends Size {
  /** Each block's top left corner. */
  corners: Point[];
  /** For each link, the points that it passes; none between a block aside and the rest. */
  routes: Point[][];
}

export interface LayoutRequest {
  ticket: number;
  job: Job;
}

export interface LayoutReply {
  ticket: number;
  arrangement: Arrangement;
}

/** A block of a connected graph without cycles, on its way to a place. */
export interface Vertex extends Size {
  index: number;
  row: number;
  /** Of its middle. */
  x: number;
  ins: Arc[];
  outs: Arc[];
}

/** A link that leads downwards; `flipped` if it had to be turned to break a cycle. */
export interface Arc {
  index: number;
  tail: Vertex;
  head: Vertex;
  flipped: boolean;
  /** Where it crosses each row between its ends; empty if no room was kept for it. */
  lanes: number[];
}

export const COLUMN_GAP = 22;
export const LANE_GAP = 14;
