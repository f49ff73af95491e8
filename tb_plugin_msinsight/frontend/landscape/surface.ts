/** A landscape as numbers: its extent, the loss between grid points, and its contours. No DOM. */

import { toNumber } from "../api/client";
import type { Landscape, WirePoint } from "../api/landscapes";
import { clamp } from "../lib/clamp";
import { linear, type Span } from "../lib/scales";

export type Point = readonly [x: number, y: number, loss: number];

export interface Surface {
  source: Landscape;
  x: readonly number[];
  y: readonly number[];
  /** Row after row. */
  loss: Float64Array;
  path: readonly Point[];
  end: Point | undefined;
  /** Of the finite losses on the grid and the path. */
  range: Span;
}

export function extent(values: Iterable<number>): Span {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

export function toSurface(source: Landscape): Surface {
  const point = ([x, y, loss]: WirePoint): Point => [toNumber(x), toNumber(y), toNumber(loss)];
  const loss = Float64Array.from(source.loss.flat(), toNumber);
  const path = source.path.map(point);
  const end = source.end_point ? point(source.end_point) : undefined;
  const range = extent([...extent(loss), ...path.map((each) => each[2]), end?.[2] ?? NaN]);
  return { source, x: source.x, y: source.y, loss, path, end, range };
}

/** Between a loss and its share, from 0 to 1, of the colours and of the height. */
export interface LossScale {
  shareOf(loss: number): number;
  lossAt(share: number): number;
}

/** A logarithmic scale whose losses reach zero or less measures from just below the lowest. */
export function lossScale(range: Span, log: boolean): LossScale {
  const [low, high] = range[0] <= range[1] ? range : [0, 1];
  if (low === high) return { shareOf: (loss) => 0.5 + (loss - loss), lossAt: () => low };
  const origin = log && low <= 0 ? low - (high - low) / 1000 : 0;
  const warp = log ? (loss: number) => Math.log(loss - origin) : (loss: number) => loss;
  const [from, to] = [warp(low), warp(high)];
  const share = linear([from, to], [0, 1]);
  return {
    shareOf: (loss) => share(warp(loss)),
    lossAt(at) {
      const warped = from * (1 - at) + to * at;
      return at === 0 ? low : log ? Math.exp(warped) + origin : warped;
    },
  };
}

/** Where a value lies on an ascending axis, as a fractional index; NaN outside it. */
export function placeOn(axis: readonly number[], value: number): number {
  let [low, high] = [0, axis.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((axis[middle] ?? 0) <= value) low = middle;
    else high = middle;
  }
  const share = (value - (axis[low] ?? 0)) / ((axis[high] ?? 0) - (axis[low] ?? 0));
  return share > -1e-6 && share < 1 + 1e-6 ? low + clamp(share, 0, 1) : NaN;
}

/** Bilinear. A value that is not finite spoils only the places nearest to it. */
function between(values: Float64Array, width: number, column: number, row: number): number {
  if (Number.isNaN(column + row)) return NaN;
  const nearest = values[Math.round(row) * width + Math.round(column)] ?? NaN;
  if (!Number.isFinite(nearest)) return nearest;
  const across = column - (column | 0);
  const along = row - (row | 0);
  let sum = 0;
  let weights = 0;
  for (let corner = 0; corner < 4; corner++) {
    const right = corner & 1;
    const up = corner >> 1;
    const weight = (right ? across : 1 - across) * (up ? along : 1 - along);
    const value = values[((row | 0) + up) * width + (column | 0) + right] ?? NaN;
    if (weight === 0 || !Number.isFinite(value)) continue;
    sum += weight * value;
    weights += weight;
  }
  return sum / weights;
}

export const lossAt = ({ x, y, loss }: Surface, atX: number, atY: number) =>
  between(loss, x.length, placeOn(x, atX), placeOn(y, atY));

export const evenly = ([low, high]: Span, count: number) =>
  Array.from({ length: count }, (_, at) => low + ((high - low) * at) / Math.max(1, count - 1));

/** Shares of the scale at each of `ys` and `xs`, row after row; NaN where there is no loss. */
export function resample(
  surface: Surface,
  scale: LossScale,
  xs: readonly number[],
  ys: readonly number[],
): Float32Array {
  const columns = xs.map((x) => placeOn(surface.x, x));
  const shares = new Float32Array(xs.length * ys.length);
  let at = 0;
  for (const y of ys) {
    const row = placeOn(surface.y, y);
    for (const column of columns) {
      const loss = between(surface.loss, surface.x.length, column, row);
      shares[at++] = Number.isFinite(loss) ? scale.shareOf(loss) : NaN;
    }
  }
  return shares;
}

/** From one column and row to another. */
export type Segment = readonly [number, number, number, number];

/** Marching squares: for each of `count` evenly spaced levels, its pieces of line. */
export function contourLines(shares: Float32Array, width: number, count: number): Segment[][] {
  const lines = Array.from({ length: count }, (): Segment[] => []);
  for (let at = 0; at < shares.length - width; at++) {
    const column = at % width;
    if (column === width - 1) continue;
    const a = (shares[at] ?? NaN) * (count + 1);
    const b = (shares[at + 1] ?? NaN) * (count + 1);
    const c = (shares[at + width + 1] ?? NaN) * (count + 1);
    const d = (shares[at + width] ?? NaN) * (count + 1);
    const row = (at - column) / width;
    const highest = Math.min(count, Math.max(a, b, c, d));
    for (let level = Math.floor(Math.min(a, b, c, d)) + 1; level <= highest; level++) {
      const cuts: number[] = [];
      if (a < level !== b < level) cuts.push(column + (level - a) / (b - a), row);
      if (b < level !== c < level) cuts.push(column + 1, row + (level - b) / (c - b));
      if (d < level !== c < level) cuts.push(column + (level - d) / (c - d), row + 1);
      if (a < level !== d < level) cuts.push(column, row + (level - a) / (d - a));
      while (cuts.length) {
        const [x0 = 0, y0 = 0, x1 = 0, y1 = 0] = cuts.splice(0, 4);
        lines[level - 1]?.push([x0, y0, x1, y1]);
      }
    }
  }
  return lines;
}
