/** The surface in three dimensions, in a box from -1 to 1 across, seen without perspective. */
import { formatNumber } from "../lib/format";
import { linear, type Span, valueTicks } from "../lib/scales";
import { themeColor } from "../state/theme";
import { t } from "../strings";
import { put, type Ramp, tintRamp } from "./palettes";
import { DEPTH, LIGHT, Raster, SHARE, STRIDE, U, V, X, Y } from "./raster";
import {
  BAR_ROOM,
  drawPixels,
  type Pixel,
  type Projection,
  type Scene,
  type Sheet,
  spanOf,
  stroke,
  write,
} from "./scene";
import { evenly, extent, resample, type Surface } from "./surface";

const BOX: Span = [-1, 1];
const HEIGHT = 1.3;
/** Any lower, and blue over orange turns grey. */
const OPACITY = 0.82;
const FINE = { side: 256, pixels: 1_600_000 };
const DRAFT = { side: 64, pixels: 150_000 };

type Camera = ReturnType<typeof cameraFor>;

function cameraFor(sheet: Sheet, { azimuth, elevation, zoom }: Scene) {
  const [turn, tilt] = [(azimuth * Math.PI) / 180, (elevation * Math.PI) / 180];
  const [cos, sin, level, steep] = [Math.cos(turn), Math.sin(turn), Math.cos(tilt), Math.sin(tilt)];
  const room = sheet.width - BAR_ROOM;
  const tall = 2 * Math.SQRT2 * steep + HEIGHT * level;
  const unit = zoom * Math.min(Math.max(40, room - 100) / 2.83, (sheet.height - 50) / tall);
  const side = (u: number, v: number) => u * cos - v * sin;
  const away = (u: number, v: number) => u * sin + v * cos;
  const x = (u: number, v: number) => room / 2 + 16 + unit * side(u, v);
  const y = (u: number, v: number, share: number) =>
    sheet.height / 2 - 10 - unit * (away(u, v) * steep + (share - 0.5) * HEIGHT * level);
  return {
    side,
    away,
    x,
    y,
    depth: (u: number, v: number, share: number) => away(u, v) * level - share * HEIGHT * steep,
    pixel: (u: number, v: number, share: number): Pixel => [x(u, v), y(u, v, share)],
  };
}

export function paintSolid(sheet: Sheet, scene: Scene): Projection {
  const { layers, scale } = scene;
  const spans = [spanOf(layers, "x"), spanOf(layers, "y")] as const;
  const [uOf, vOf] = [linear(spans[0], BOX), linear(spans[1], BOX)];
  const camera = cameraFor(sheet, scene);
  const { side, pixels } = scene.draft ? DRAFT : FINE;
  const ratio = Math.min(2, Math.sqrt(pixels / (sheet.width * sheet.height)));
  const [width, height] = [Math.ceil(sheet.width * ratio), Math.ceil(sheet.height * ratio)];

  const vertices = ({ x, y }: Surface, shares: Float32Array) => {
    const [us, vs] = [evenly(extent(x), side).map(uOf), evenly(extent(y), side).map(vOf)];
    const all = new Float32Array(shares.length * STRIDE);
    const slope = (at: number, by: number, axis: number[], index: number) => {
      const from = index > 0 ? -1 : 0;
      const to = index < side - 1 ? 1 : 0;
      const rise = (shares[at + to * by] ?? 0) - (shares[at + from * by] ?? 0);
      return (HEIGHT * rise) / ((axis[index + to] ?? 0) - (axis[index + from] ?? 0)) || 0;
    };
    shares.forEach((share, at) => {
      const column = at % side;
      const row = (at - column) / side;
      const u = us[column] ?? 0;
      const v = vs[row] ?? 0;
      const du = slope(at, 1, us, column);
      const dv = slope(at, side, vs, row);
      // The lamp hangs over the viewer's left shoulder, and turns with the camera.
      const facing = 0.45 * camera.side(du, dv) + 0.4 * camera.away(du, dv) + 0.8;
      const lit = Math.max(0, facing) / Math.sqrt(du * du + dv * dv + 1);
      const first = at * STRIDE;
      all[first + X] = camera.x(u, v) * ratio;
      all[first + Y] = camera.y(u, v, share) * ratio;
      all[first + DEPTH] = camera.depth(u, v, share);
      all[first + SHARE] = share;
      all[first + LIGHT] = 1 + scene.lighting * (lit - 0.8);
      all[first + U] = u;
      all[first + V] = v;
    });
    return all;
  };
  const rasters = layers.map(({ surface }) => {
    const [xs, ys] = [evenly(extent(surface.x), side), evenly(extent(surface.y), side)];
    const raster = new Raster(width, height);
    raster.mesh(vertices(surface, resample(surface, scale, xs, ys)), side);
    return raster;
  });

  paintBox(sheet, scene, camera, spans);
  const ramps = layers.map(({ color }) => (layers.length > 1 ? tintRamp(color) : scene.ramp));
  const [image, other] = rasters.map((each, at) => colored(each, ramps[at] ?? scene.ramp, scene));
  const [first, second] = rasters;
  if (first && second && image && other) seeThrough(image, other, first, second);
  if (image) drawPixels(sheet, image, [0, 0], sheet);
  return {
    pixelOf: ([x, y, loss]) => camera.pixel(uOf(x), vOf(y), scale.shareOf(loss)),
    pick([x, y]) {
      const at = Math.floor(y * ratio) * width + Math.floor(x * ratio);
      const front = first && second && second.depthAt(at) < first.depthAt(at) ? second : first;
      if (!front?.covers(at)) return undefined;
      return [linear(BOX, spans[0])(front.u[at] ?? 0), linear(BOX, spans[1])(front.v[at] ?? 0)];
    },
  };
}

/** A pixel whose neighbour lies in another band is on a contour. */
function colored(raster: Raster, ramp: Ramp, { contours, draft }: Scene): ImageData {
  const { width, height, share, light } = raster;
  const image = new ImageData(width, height);
  const bandAt = (at: number) => Math.min(contours, ((share[at] ?? 0) * (contours + 1)) | 0);
  const differs = (at: number, next: number) => raster.covers(next) && bandAt(next) !== bandAt(at);
  for (let at = 0; at < share.length; at++) {
    if (!raster.covers(at)) continue;
    const onLine = !draft && (differs(at, at + 1) || differs(at, at + width));
    put(image.data, at, ramp, share[at] ?? 0, (light[at] ?? 1) * (onLine ? 0.6 : 1));
  }
  return image;
}

/** Lays `other` into `image`, so that the farther surface shows through the nearer. */
function seeThrough({ data }: ImageData, other: ImageData, first: Raster, second: Raster): void {
  for (let at = 0; at < second.depth.length; at++) {
    if (!second.covers(at)) continue;
    const inFront = second.depthAt(at) < first.depthAt(at);
    const weight = !first.covers(at) ? 1 : inFront ? OPACITY : 1 - OPACITY;
    for (let byte = 4 * at; byte < 4 * at + 4; byte++) {
      data[byte] = (data[byte] ?? 0) * (1 - weight) + (other.data[byte] ?? 0) * weight;
    }
  }
}

/** The floor and the two far walls, with ticks along the near edges. */
function paintBox(sheet: Sheet, scene: Scene, camera: Camera, spans: readonly Span[]): void {
  const { pixel, away, side } = camera;
  const [grid, edge] = [themeColor("--grid"), themeColor("--control-border")];
  const [u, v] = [away(1, 0) > 0 ? 1 : -1, away(0, 1) > 0 ? 1 : -1];
  spans.forEach((span, axis) => {
    const at = (along: number, out: number, share = 0) =>
      axis ? pixel(out * u, along, share) : pixel(along, out * v, share);
    const [from, to] = [at(-1, -1), at(1, -1)];
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
    const outwards = at(0, -2)[0] - at(0, -1)[0];
    const align = Math.abs(outwards) < length / 8 ? "center" : outwards > 0 ? "left" : "right";
    const beside = ([x, y]: Pixel, by: number): Pixel =>
      align === "center" ? [x, y + 0.8 * by] : [x + Math.sign(outwards) * 0.8 * by, y + 0.7 * by];
    for (const { value, label } of valueTicks(span, Math.min(6, length / 45))) {
      const along = linear(span, BOX)(value);
      stroke(sheet, [at(along, -1), at(along, 1), at(along, 1, 1)], grid);
      if (length > 60 && Math.abs(along) < 0.97)
        write(sheet, label, beside(at(along, -1), 11), align);
    }
    stroke(sheet, [from, to, at(1, 1), at(-1, 1)], edge);
    const title = beside(at(0, -1), align === "center" ? 32 : 46);
    if (length > 60) write(sheet, t.landscape.direction(axis + 1), title, align);
  });
  if (scene.elevation > 75) return;
  const [leftU, leftV] = side(u, -v) < 0 ? [u, -v] : [-u, v];
  for (const share of evenly([0, 1], 5)) {
    stroke(sheet, [pixel(u, -v, share), pixel(u, v, share), pixel(-u, v, share)], grid);
    const [x, y] = pixel(leftU, leftV, share);
    write(sheet, formatNumber(scene.scale.lossAt(share), 3), [x - 6, y], "right");
  }
  stroke(sheet, [pixel(leftU, leftV, 0), pixel(leftU, leftV, 1)], edge);
}
