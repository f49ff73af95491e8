/** A plain layered layout in close to linear time, for scopes too large for dagre. */
import { type Arc, COLUMN_GAP, LANE_GAP, type Vertex } from "./types";

/** Beyond this many crossings of rows, the longest arcs run straight, behind the blocks. */
const LANE_BUDGET = 15_000;
const SWEEPS = 3;

/** A block, or the room that a bundle of arcs takes in one row. */
interface Slot {
  x: number;
  width: number;
  above: Slot[];
  below: Slot[];
}

export const span = (arc: Arc) => arc.head.row - arc.tail.row;

/** Gives rows to vertices in topological order; a row that is full spills into the next. */
export function assignRows(vertices: Vertex[], capacity: number): void {
  const filled: number[] = [];
  const hasRoom = (row: number) => (filled[row] ?? 0) < capacity;
  const put = (vertex: Vertex, row: number) => {
    vertex.row = row;
    filled[row] = (filled[row] ?? 0) + 1;
  };
  for (const vertex of vertices) vertex.row = 0;
  for (const vertex of vertices.filter(({ ins }) => ins.length > 0)) {
    let row = Math.max(...vertex.ins.map(({ tail }) => tail.row)) + 1;
    while (!hasRoom(row)) row++;
    put(vertex, row);
  }
  // A source stands just above its first user, not at the very top.
  const sources = vertices.filter(({ ins, outs }) => ins.length === 0 && outs.length > 0);
  for (const vertex of sources) {
    let row = Math.min(...vertex.outs.map(({ head }) => head.row)) - 1;
    while (!hasRoom(row)) row--;
    put(vertex, row);
  }
  const top = Math.min(...vertices.map(({ row }) => row));
  for (const vertex of vertices) vertex.row -= top;
}

/** Sets `x` and lanes of vertices that have their rows. */
export function placeInRows(vertices: Vertex[]): void {
  const rows: Slot[][] = [];
  const slots = new Map<string, Slot>();
  const slotAt = (key: string, row: number, width: number): Slot => {
    const known = slots.get(key);
    if (known) return known;
    const slot = { x: 0, width, above: [], below: [] };
    slots.set(key, slot);
    rows[row] ??= [];
    rows[row].push(slot);
    return slot;
  };
  const slotOf = (vertex: Vertex) =>
    slotAt(`${vertex.index}`, vertex.row, vertex.width + COLUMN_GAP);
  vertices.forEach(slotOf);

  let budget = LANE_BUDGET;
  const lanes = new Map<Arc, Slot[]>();
  for (const arc of vertices.flatMap(({ outs }) => outs).sort((a, b) => span(a) - span(b))) {
    const { tail, head } = arc;
    budget -= span(arc) - 1;
    if (budget < 0) break;
    // The arcs of a fan share their lanes.
    const bundle = tail.outs.length >= head.ins.length ? `from${tail.index}` : `to${head.index}`;
    const crossed = Array.from({ length: span(arc) - 1 }, (_, step) => tail.row + 1 + step);
    const between = crossed.map((row) => slotAt(`${bundle}@${row}`, row, LANE_GAP));
    lanes.set(arc, between);
    let upper = slotOf(tail);
    for (const lower of [...between, slotOf(head)]) {
      upper.below.push(lower);
      lower.above.push(upper);
      upper = lower;
    }
  }

  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const downwards = sweep % 2 === 0;
    for (const row of downwards ? rows : rows.toReversed()) {
      if (row) settle(row, downwards ? "above" : "below");
    }
  }
  for (const vertex of vertices) vertex.x = slotOf(vertex).x;
  for (const [arc, between] of lanes) arc.lanes = between.map(({ x }) => x);
}

/** Moves each slot as near to the mean of its neighbours as the others in its row allow. */
function settle(row: Slot[], side: "above" | "below"): void {
  for (const slot of row) {
    const near = slot[side];
    if (near.length > 0) slot.x = near.reduce((sum, { x }) => sum + x, 0) / near.length;
  }
  // Of slots that want one place, lanes get the middle; at the side, a fan's rows would drift.
  const blocks = row.filter(({ width }) => width > LANE_GAP);
  blocks.forEach((slot, place) => {
    slot.x += (place - (blocks.length - 1) / 2) / 1000;
  });
  row.sort((a, b) => a.x - b.x);
  // Slots that would overlap are pooled into a run, which lies where its members want on average.
  const runs: { left: number; width: number; count: number }[] = [];
  for (const slot of row) {
    const run = { left: slot.x - slot.width / 2, width: slot.width, count: 1 };
    for (let last = runs.at(-1); last && last.left + last.width > run.left; last = runs.at(-1)) {
      const count = last.count + run.count;
      run.left = (last.left * last.count + (run.left - last.width) * run.count) / count;
      run.width += last.width;
      run.count = count;
      runs.pop();
    }
    runs.push(run);
  }
  let first = 0;
  for (let { left, count } of runs) {
    for (const slot of row.slice(first, first + count)) {
      slot.x = left + slot.width / 2;
      left += slot.width;
    }
    first += count;
  }
}
