/** What is on the canvas, and what lies under a point of it. */
import type { Role, RowSlices, Span, TimelineEvent } from "../../api/timeline";
import { HEAD, type Layout, ROW, rowsBetween, TICKS } from "./layout";
import { lengthOf } from "./spans";
import type { Tile } from "./useTiles";

const REACH = 3;

export interface Scene {
  span: Span;
  width: number;
  height: number;
  scroll: number;
  layout: Layout;
  tiles: readonly Tile[];
  step: number | null;
  chosen: TimelineEvent | undefined;
  /** The range being dragged out. */
  measured: Span | null;
}

export interface Box {
  span: Span;
  busy: number;
  count: number;
  event: number;
  name: string;
  role: Role;
}

export const xOf = ({ span, width }: Scene, time: number) =>
  ((time - span[0]) / lengthOf(span)) * width;

const timeAt = ({ span, width }: Scene, x: number) => span[0] + (x / width) * lengthOf(span);

export const rowsInView = ({ layout, scroll, height }: Scene) =>
  rowsBetween(layout, scroll, scroll + height - HEAD);

/** Shares the window among the tiles that have the row, the better ones first. */
export function piecesOf(scene: Scene, row: number) {
  const pieces: { tile: Tile; slices: RowSlices; part: Span }[] = [];
  let open = [scene.span];
  for (const tile of scene.tiles) {
    const slices = tile.byRow.get(row);
    if (!slices) continue;
    open = open.flatMap(([from, to]): Span[] => {
      const part: Span = [Math.max(from, tile.window[0]), Math.min(to, tile.window[1])];
      if (lengthOf(part) <= 0) return [[from, to]];
      pieces.push({ tile, slices, part });
      const rest: Span[] = [
        [from, part[0]],
        [part[1], to],
      ];
      return rest.filter((side) => lengthOf(side) > 0);
    });
  }
  return pieces;
}

export function spanOfBox(slices: RowSlices, index: number): Span {
  const start = (slices.starts_ns[index] ?? 0) / 1000;
  return [start, start + (slices.lengths_ns[index] ?? 0) / 1000];
}

/** The row's box nearest to `x`, if one is within `reach` pixels. */
export function boxNear(scene: Scene, row: number, x: number, reach = REACH): Box | null {
  const time = timeAt(scene, x);
  const piece = piecesOf(scene, row).find(({ part }) => part[0] <= time && time <= part[1]);
  if (!piece) return null;
  const { slices, tile } = piece;
  let [nearest, least] = [-1, (reach / scene.width) * lengthOf(scene.span)];
  for (let index = 0; index < slices.counts.length; index++) {
    const [from, to] = spanOfBox(slices, index);
    const distance = Math.max(from - time, time - to, 0);
    if (distance < least) [nearest, least] = [index, distance];
  }
  const label = slices.labels[nearest];
  if (label === undefined) return null;
  return {
    span: spanOfBox(slices, nearest),
    busy: (slices.busy_ns[nearest] ?? 0) / 1000,
    count: slices.counts[nearest] ?? 1,
    event: slices.events[nearest] ?? 0,
    name: tile.names[label] ?? "",
    role: tile.roles[label] ?? "other",
  };
}

export function boxAt(scene: Scene, x: number, y: number): Box | null {
  const depth = y - HEAD + scene.scroll;
  const found = rowsInView(scene).find(({ top }) => depth >= top && depth < top + ROW);
  return found && y >= HEAD ? boxNear(scene, found.row, x) : null;
}

export function stepsOf({ tiles: [tile] }: Scene): { step: number; span: Span }[] {
  if (!tile) return [];
  const { numbers, starts, ends } = tile.steps;
  return numbers.map((step, index) => ({ step, span: [starts[index] ?? 0, ends[index] ?? 0] }));
}

export function stepAt(scene: Scene, x: number, y: number) {
  const time = timeAt(scene, x);
  const onMarkers = y >= TICKS && y < HEAD;
  return onMarkers
    ? stepsOf(scene).find(({ span }) => span[0] <= time && time < span[1])
    : undefined;
}
