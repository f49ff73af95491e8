import type { Size } from "../../hooks/useSize";

export type { Size };

export interface Point {
  x: number;
  y: number;
}

export interface Rect extends Point, Size {}

export function overlaps(a: Rect, b: Rect): boolean {
  return (
    a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height
  );
}

/** The greatest of any number of values, and at least 0. */
export function largest(values: readonly number[]): number {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

export function boundsOf(points: readonly Point[]): Rect {
  const x = Math.min(...points.map((point) => point.x));
  const y = Math.min(...points.map((point) => point.y));
  const width = largest(points.map((point) => point.x - x));
  return { x, y, width, height: largest(points.map((point) => point.y - y)) };
}
