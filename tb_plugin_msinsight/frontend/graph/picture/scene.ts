/** Everything that is open, flat and in the picture's own coordinates. */
import type { Edge, Item } from "../../api/graph";
import { t } from "../../strings";
import { type Face, HEADING, textWidth } from "./face";
import { boundsOf, overlaps, type Point, type Rect, type Size } from "./geometry";
import { CONTENT_TOP, type Sheet } from "./sheets";

/** In one scope. */
const MOST_LABELS = 800;

export interface Box extends Rect {
  item: Item;
  face: Face;
  open: boolean;
  parent: Box | undefined;
}

export interface Wire {
  edge: Edge;
  points: Point[];
  bounds: Rect;
  /** It joins the forward pass and a group beside it, and so runs sideways. */
  sideways: boolean;
  /** It is drawn only while one of its ends is selected. */
  shy: boolean;
  label?: Point & { text: string };
}

export interface Scene extends Size {
  /** By id; a scope comes before its contents. */
  boxes: Map<string, Box>;
  wires: Wire[];
  /** The ids of the root and the scopes that are open and in sight. */
  scopes: string[];
}

export function sceneOf(root: Sheet): Scene {
  const { width, height } = root.arrangement;
  const scene: Scene = { width, height, boxes: new Map(), wires: [], scopes: [] };
  const queue: [Sheet, Point, Box?][] = [[root, { x: 0, y: 0 }]];
  for (const [sheet, origin, parent] of queue) {
    scene.scopes.push(sheet.scope.id);
    sheet.blocks.forEach(({ inside, ...block }, index) => {
      const { x, y } = moved(sheet.arrangement.corners[index] ?? origin, origin);
      const box = { ...block, x, y, parent, open: inside !== undefined };
      scene.boxes.set(box.item.id, box);
      if (!inside) return;
      const margin = (box.width - inside.arrangement.width) / 2;
      queue.push([inside, { x: x + margin, y: y + CONTENT_TOP }, box]);
    });
    addWires(scene, sheet, origin);
  }
  return scene;
}

const moved = (point: Point, by: Point) => ({ x: point.x + by.x, y: point.y + by.y });

function addWires(scene: Scene, { scope, arrangement }: Sheet, origin: Point): void {
  const taken: Rect[] = [];
  const written = new Map<string, Set<string>>();
  /** For each group aside, the one wire into it that always shows: from the end of the pass. */
  const feeds = new Map<Box, { wire: Wire; depth: number }>();
  scope.edges.forEach((edge, index) => {
    const [from, to] = [scene.boxes.get(edge.from), scene.boxes.get(edge.to)];
    if (!from || !to) return;
    const route = (arrangement.routes[index] ?? []).map((point) => moved(point, origin));
    const sideways = route.length === 0;
    const points = sideways ? across(from, to) : route;
    const wire: Wire = { edge, points, bounds: boundsOf(points), sideways, shy: sideways };
    scene.wires.push(wire);
    if (!sideways) {
      const texts = written.get(edge.from) ?? new Set();
      written.set(edge.from, texts);
      wire.label = labelOf(wire, texts, taken);
    } else if (to.item.kind === "phase") {
      const depth = from.y + from.height;
      if (depth >= (feeds.get(to)?.depth ?? 0)) feeds.set(to, { wire, depth });
    }
  });
  for (const { wire } of feeds.values()) wire.shy = false;
  for (const { x, width } of taken) scene.width = Math.max(scene.width, x + width);
}

/**
 * A box's first label stands where its wires leave it, and is not repeated on each of them.
 * A label that would cover one in `taken` goes to the wire's other end, or is left out.
 */
function labelOf({ edge, points }: Wire, written: Set<string>, taken: Rect[]): Wire["label"] {
  const text = edge.tensors > 1 ? t.picture.tensors(edge.tensors) : edge.shape;
  const [start, end] = [points[0], points.at(-1)];
  if (!text || written.has(text) || !start || !end || taken.length >= MOST_LABELS) return undefined;
  const size = { width: textWidth(text, "detail"), height: 9 };
  const [upper, lower] = start.y < end.y ? [start, end] : [end, start];
  const spots = [
    { ...size, x: upper.x + 7, y: upper.y + 13 },
    { ...size, x: lower.x + 7, y: lower.y - 5 },
  ];
  const free = spots.find((spot) => !taken.some((other) => overlaps(spot, other)));
  if (!free) return undefined;
  written.add(text);
  taken.push(free);
  return { text, x: free.x, y: free.y };
}

function across(from: Box, to: Box): Point[] {
  const side = (box: Box, right: boolean) => ({
    x: box.x + (right ? box.width : 0),
    y: box.item.kind === "phase" ? box.y + HEADING / 2 : box.y + box.height - HEADING / 2,
  });
  return [side(from, from.x < to.x), side(to, from.x >= to.x)];
}

/** The part of a scene that is drawn. */
export interface Sight {
  boxes: Box[];
  wires: Wire[];
  /** Whether text can be read. */
  detailed: boolean;
}

const MOST = { boxes: 1500, wires: 1500, written: 700 };
const READABLE_SCALE = 0.3;

/** What lies in `area`. Of too much, the outer scopes' boxes and wires are kept. */
export function sightOf(scene: Scene, area: Rect, scale: number): Sight {
  const boxes = [...scene.boxes.values()].filter((box) => overlaps(box, area));
  const wires = scene.wires.filter(
    ({ bounds }) => overlaps(bounds, area) && (bounds.width + bounds.height) * scale >= 2,
  );
  return {
    boxes: boxes.slice(0, MOST.boxes),
    wires: wires.slice(0, MOST.wires),
    detailed: scale >= READABLE_SCALE && boxes.length <= MOST.written,
  };
}

/** The box nearest to `from` in a direction such as `{x: 0, y: 1}`, going by their headings. */
export function boxTowards(scene: Scene, from: Box, direction: Point): Box | undefined {
  let best: { box: Box; distance: number } | undefined;
  for (const box of scene.boxes.values()) {
    const [dx, dy] = [box.x + box.width / 2 - from.x - from.width / 2, box.y - from.y];
    const ahead = dx * direction.x + dy * direction.y;
    const astray = Math.abs(dx * direction.y + dy * direction.x);
    const distance = ahead + astray * (direction.x ? 4 : 0.5);
    if (ahead > 2 && distance < (best?.distance ?? Infinity)) best = { box, distance };
  }
  return best?.box;
}
