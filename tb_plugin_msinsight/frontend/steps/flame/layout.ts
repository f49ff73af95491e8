import type { Frame } from "../../api/stepOperators";

/** `left` and `width` are shares of the picture's width. */
export interface Box extends Frame {
  depth: number;
  left: number;
  width: number;
}

export function layOut(frames: readonly Frame[]): Box[] {
  const whole = frames[0]?.total_us || 1;
  const free = new Map<number, { depth: number; left: number }>();
  return frames.map((frame) => {
    const place = free.get(frame.parent) ?? { depth: 0, left: 0 };
    const box = { ...frame, ...place, width: frame.total_us / whole };
    free.set(frame.id, { depth: place.depth + 1, left: place.left });
    place.left += box.width;
    return box;
  });
}

/** Where an arrow key leads. */
export function neighbour(boxes: readonly Box[], from: Box, key: string): Box | undefined {
  if (key === "ArrowUp") return boxes.find(({ id }) => id === from.parent);
  if (key === "ArrowDown") return boxes.find(({ parent }) => parent === from.id);
  const row = boxes.filter(({ depth }) => depth === from.depth).sort((a, b) => a.left - b.left);
  return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
}
