/** Lines drawn straight into pixels: without a GPU, a canvas strokes them many times slower. */
import type { Point } from "./pointer";

export interface Pen {
  /** 0xRRGGBB. */
  color: number;
  opacity: number;
  width: number;
  /** The pixels drawn, and then left out, in each period. */
  dash: readonly [on: number, off: number];
}

/** Draws an antialiased segment beneath what the image holds already. */
export function strokeBeneath(image: ImageData, from: Point, to: Point, pen: Pen): void {
  const { data, width, height } = image;
  // Walk along the longer direction, `u`, and cover the line's thickness across it, `v`.
  const steep = Math.abs(to.y - from.y) > Math.abs(to.x - from.x);
  const [u0, v0, u1, v1] = steep ? [from.y, from.x, to.y, to.x] : [from.x, from.y, to.x, to.y];
  const [uSize, vSize] = steep ? [height, width] : [width, height];
  const [uStride, vStride] = steep ? [4 * width, 4] : [4, 4 * width];
  const slope = (v1 - v0) / (u1 - u0);
  const half = (pen.width * Math.hypot(1, slope)) / 2;
  const [on, off] = pen.dash;
  const end = Math.min(uSize, Math.round(Math.max(u0, u1)));
  for (let u = Math.max(0, Math.round(Math.min(u0, u1))); u < end; u++) {
    if (off > 0 && u % (on + off) >= on) continue;
    const low = v0 + (u + 0.5 - u0) * slope - half;
    const high = Math.min(vSize, low + 2 * half);
    for (let v = Math.max(0, Math.floor(low)) | 0; v < high; v++) {
      const cover = Math.min(high, v + 1) - Math.max(low, v);
      blendBeneath(data, (u * uStride + v * vStride) | 0, pen.color, cover * pen.opacity);
    }
  }
}

function blendBeneath(data: Uint8ClampedArray, at: number, color: number, opacity: number): void {
  const held = data[at + 3] ?? 0;
  const added = (255 - held) * opacity;
  if (added < 0.5) return;
  const share = added / (held + added);
  data[at] = (data[at] ?? 0) * (1 - share) + (color >> 16) * share;
  data[at + 1] = (data[at + 1] ?? 0) * (1 - share) + ((color >> 8) & 255) * share;
  data[at + 2] = (data[at + 2] ?? 0) * (1 - share) + (color & 255) * share;
  data[at + 3] = held + added;
}
