/** Triangles with a depth buffer: far faster than a canvas's own fills. */

/** A vertex is these numbers in a row. U and V say where on the plane it lies. */
export const X = 0;
export const Y = 1;
export const DEPTH = 2;
export const SHARE = 3;
export const LIGHT = 4;
export const U = 5;
export const V = 6;
export const STRIDE = 7;

export class Raster {
  readonly depth: Float32Array;
  readonly share: Float32Array;
  readonly light: Float32Array;
  readonly u: Float32Array;
  readonly v: Float32Array;

  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    const plane = () => new Float32Array(width * height);
    this.depth = plane().fill(Infinity);
    this.share = plane();
    this.light = plane();
    this.u = plane();
    this.v = plane();
  }

  depthAt(pixel: number): number {
    return this.depth[pixel] ?? Infinity;
  }

  covers(pixel: number): boolean {
    return this.depthAt(pixel) < Infinity;
  }

  /** Draws a square mesh of vertices. Triangles that touch a NaN are left out. */
  mesh(vertices: Float32Array, side: number): void {
    for (let row = 0; row < side - 1; row++) {
      for (let column = 0; column < side - 1; column++) {
        const near = (row * side + column) * STRIDE;
        const far = near + side * STRIDE;
        this.triangle(vertices, near, near + STRIDE, far);
        this.triangle(vertices, near + STRIDE, far + STRIDE, far);
      }
    }
  }

  private triangle(all: Float32Array, a: number, b: number, c: number): void {
    const ax = all[a + X] ?? 0;
    const ay = all[a + Y] ?? 0;
    const bx = (all[b + X] ?? 0) - ax;
    const by = (all[b + Y] ?? 0) - ay;
    const cx = (all[c + X] ?? 0) - ax;
    const cy = (all[c + Y] ?? 0) - ay;
    const area = bx * cy - by * cx;
    if (!area) return;
    const left = Math.max(0, Math.ceil(ax + Math.min(0, bx, cx)));
    const right = Math.min(this.width - 1, ax + Math.max(0, bx, cx));
    const bottom = Math.min(this.height - 1, ay + Math.max(0, by, cy));
    for (let y = Math.max(0, Math.ceil(ay + Math.min(0, by, cy))); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const ofB = ((x - ax) * cy - (y - ay) * cx) / area;
        const ofC = ((y - ay) * bx - (x - ax) * by) / area;
        if (ofB < -1e-4 || ofC < -1e-4 || ofB + ofC > 1.0001) continue;
        const at = y * this.width + x;
        const depth = mix(all, a, b, c, ofB, ofC, DEPTH);
        if (depth >= this.depthAt(at)) continue;
        this.depth[at] = depth;
        this.share[at] = mix(all, a, b, c, ofB, ofC, SHARE);
        this.light[at] = mix(all, a, b, c, ofB, ofC, LIGHT);
        this.u[at] = mix(all, a, b, c, ofB, ofC, U);
        this.v[at] = mix(all, a, b, c, ofB, ofC, V);
      }
    }
  }
}

const mix = (
  all: Float32Array,
  a: number,
  b: number,
  c: number,
  ofB: number,
  ofC: number,
  field: number,
) =>
  (all[a + field] ?? 0) * (1 - ofB - ofC) +
  (all[b + field] ?? 0) * ofB +
  (all[c + field] ?? 0) * ofC;
