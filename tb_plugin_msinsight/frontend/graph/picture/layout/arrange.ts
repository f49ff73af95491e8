/** Lays out one scope: each connected part from top to bottom, and the parts on shelves. */
import { clamp } from "../../../lib/clamp";
import { largest, type Point, type Size } from "../geometry";
import { placeWithDagre } from "./dagre";
import { assignRows, placeInRows, span } from "./layered";
import { type Arc, type Arrangement, COLUMN_GAP, type Job, type Vertex } from "./types";

/** Blocks, arcs and crossed rows that dagre may be given in one scope. */
const DAGRE_BUDGET = 400;
const ROW_GAP = 20;
const SHELF_GAP = 16;
const NARROWEST_SHELF = 560;
const ASIDE_GAP = 44;

/** Some of a scope's blocks and links, by their positions in the job. */
interface Part extends Size {
  corners: [number, Point][];
  routes: [number, Point[]][];
}

export function arrange(job: Job): Arrangement {
  const budget = { left: DAGRE_BUDGET };
  const parts = (aside: boolean) => components(job, aside).map((part) => layOut(part, budget));
  const main = shelve(parts(false), NARROWEST_SHELF);
  const beside = shelve(parts(true), 0);
  const x = main.width && beside.width ? main.width + ASIDE_GAP : main.width;
  const whole = join([
    [main, { x: 0, y: 0 }],
    [beside, { x, y: Math.max(0, main.height - beside.height) }],
  ]);
  const routes = new Map(whole.routes);
  return {
    width: whole.width,
    height: whole.height,
    corners: whole.corners.sort(([a], [b]) => a - b).map(([, corner]) => corner),
    routes: job.links.map((_, index) => routes.get(index) ?? []),
  };
}

/** The connected parts, each in topological order once the links that close cycles are flipped. */
function components({ blocks, links }: Job, aside: boolean): Vertex[][] {
  const vertices = new Map<number, Vertex>();
  blocks.forEach((block, index) => {
    if (block.aside === aside)
      vertices.set(index, { ...block, index, row: 0, x: 0, ins: [], outs: [] });
  });
  const arcs = links.flatMap(({ from, to }, index): Arc[] => {
    const [tail, head] = [vertices.get(from), vertices.get(to)];
    return tail && head && tail !== head ? [{ index, tail, head, flipped: false, lanes: [] }] : [];
  });
  for (const arc of arcs) arc.tail.outs.push(arc);
  const order = flowOrder([...vertices.values()]);
  const places = new Map(order.map((vertex, place) => [vertex, place]));
  const place = (vertex: Vertex) => places.get(vertex) ?? 0;
  for (const vertex of order) vertex.outs = [];
  for (const arc of arcs) {
    arc.flipped = place(arc.tail) > place(arc.head);
    if (arc.flipped) [arc.tail, arc.head] = [arc.head, arc.tail];
    arc.tail.outs.push(arc);
    arc.head.ins.push(arc);
  }

  const found: Vertex[][] = [];
  for (const first of vertices.values()) {
    const members = new Set([first]);
    for (const { ins, outs, index } of members) {
      vertices.delete(index);
      for (const { tail } of ins) members.add(tail);
      for (const { head } of outs) members.add(head);
    }
    found.push([...members].sort((a, b) => place(a) - place(b)));
  }
  return found;
}

/** Always the first vertex that waits for no other; in a cycle, just the first. */
function flowOrder(vertices: Vertex[]): Vertex[] {
  const waits = new Map(vertices.map((vertex) => [vertex, 0]));
  const count = ({ outs }: Vertex, change: number) => {
    for (const { head } of outs) {
      const waiting = waits.get(head);
      if (waiting !== undefined) waits.set(head, waiting + change);
    }
  };
  for (const vertex of vertices) count(vertex, 1);
  return vertices.map((fallback) => {
    const left = [...waits.keys()];
    const next = left.find((vertex) => waits.get(vertex) === 0) ?? left[0] ?? fallback;
    waits.delete(next);
    count(next, -1);
    return next;
  });
}

function layOut(vertices: Vertex[], budget: { left: number }): Part {
  const capacity = Math.max(12, Math.ceil(Math.sqrt(vertices.length)));
  assignRows(vertices, capacity);
  const arcs = vertices.flatMap(({ outs }) => outs);
  const cost = arcs.reduce((sum, arc) => sum + span(arc), vertices.length);
  const widest = largest(vertices.map(({ ins, outs }) => Math.max(ins.length, outs.length)));
  if (widest > 1 && widest <= capacity && cost <= budget.left) {
    budget.left -= cost;
    placeWithDagre(vertices);
  } else placeInRows(vertices);
  return draft(vertices, arcs);
}

/** From rows and lanes to coordinates. Arcs cross rows upright, and bend only between them. */
function draft(vertices: Vertex[], arcs: Arc[]): Part {
  const rows = Array.from({ length: largest(vertices.map(({ row }) => row)) + 1 }, () => ({
    top: 0,
    height: 0,
    gap: ROW_GAP,
  }));
  const rowAt = (row: number) => rows[row] ?? { top: 0, height: 0, gap: 0 };
  for (const { row, height } of vertices) rowAt(row).height = Math.max(rowAt(row).height, height);
  const widen = (row: number, sideways: number) => {
    rowAt(row).gap = clamp(ROW_GAP + Math.abs(sideways) / 10, rowAt(row).gap, 3 * ROW_GAP);
  };
  for (const { tail, head, lanes } of arcs) {
    widen(tail.row, (lanes[0] ?? head.x) - tail.x);
    widen(head.row - 1, head.x - (lanes.at(-1) ?? tail.x));
  }
  let top = 0;
  for (const row of rows) {
    row.top = top;
    top += row.height + row.gap;
  }
  const bottom = (row: number) => rowAt(row).top + rowAt(row).height;

  const sides = [
    ...vertices.flatMap(({ x, width }) => [x - width / 2, x + width / 2]),
    ...arcs.flatMap(({ lanes }) => lanes),
  ];
  const left = sides.reduce((least, x) => Math.min(least, x));
  const at = (x: number, y: number) => ({ x: x - left, y });
  const route = ({ tail, head, lanes, flipped }: Arc) => {
    const shift = flipped ? -12 : 0; // Clear of a link in the other direction.
    const points = [
      at(tail.x + shift, rowAt(tail.row).top + tail.height),
      at(tail.x + shift, bottom(tail.row)),
      ...lanes.flatMap((x, step) => [
        at(x, rowAt(tail.row + 1 + step).top),
        at(x, bottom(tail.row + 1 + step)),
      ]),
      at(head.x + shift, rowAt(head.row).top),
    ];
    return flipped ? points.reverse() : points;
  };
  return {
    width: largest(sides.map((x) => x - left)),
    height: bottom(rows.length - 1),
    corners: vertices.map(({ index, x, width, row }) => [index, at(x - width / 2, rowAt(row).top)]),
    routes: arcs.map((arc) => [arc.index, route(arc)]),
  };
}

/** Puts parts side by side in order, wrapping so that the whole is about as wide as a screen is. */
function shelve(parts: Part[], narrowest: number): Part {
  const area = parts.reduce((sum, p) => sum + (p.width + COLUMN_GAP) * (p.height + SHELF_GAP), 0);
  const room = Math.max(narrowest, Math.sqrt(area * 1.3), ...parts.map(({ width }) => width));
  let [x, y, height] = [0, 0, 0];
  return join(
    parts.map((part) => {
      if (x > 0 && x + part.width > room) [x, y, height] = [0, y + height + SHELF_GAP, 0];
      const corner = { x, y };
      x += part.width + COLUMN_GAP;
      height = Math.max(height, part.height);
      return [part, corner];
    }),
  );
}

function join(placed: [Part, Point][]): Part {
  const moved = (point: Point, by: Point) => ({ x: point.x + by.x, y: point.y + by.y });
  return {
    width: largest(placed.map(([part, { x }]) => x + part.width)),
    height: largest(placed.map(([part, { y }]) => y + part.height)),
    corners: placed.flatMap(([part, by]) =>
      part.corners.map(([index, corner]): [number, Point] => [index, moved(corner, by)]),
    ),
    routes: placed.flatMap(([part, by]) =>
      part.routes.map(([index, points]): [number, Point[]] => [
        index,
        points.map((point) => moved(point, by)),
      ]),
    ),
  };
}
