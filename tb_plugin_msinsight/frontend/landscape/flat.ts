/** The plane from above: contours, or a heat map. */
import { formatNumber } from "../lib/format";
import { linear, valueTicks } from "../lib/scales";
import { themeColor } from "../state/theme";
import { t } from "../strings";
import { put } from "./palettes";
import {
  BAR_ROOM,
  drawPixels,
  isFilled,
  type Layer,
  labeller,
  type Pixel,
  type Projection,
  type Scene,
  type Sheet,
  spanOf,
  stroke,
  write,
} from "./scene";
import { contourLines, evenly, extent, resample } from "./surface";

const MARGIN = { left: 62, top: 10, bottom: 38 };
/** Contours are traced on a mesh this fine, so that those of a small grid follow its colours. */
const MESH = 256;
const MOST_PIXELS = 1_500_000;

/** The middle of the band between two contours that a share falls in. */
export const banded = (share: number, contours: number) =>
  Math.min(contours, Math.floor(share * (contours + 1))) / contours;

export function paintFlat(sheet: Sheet, scene: Scene): Projection {
  const { left, top } = MARGIN;
  const [right, bottom] = [sheet.width - BAR_ROOM, sheet.height - MARGIN.bottom];
  const [xSpan, ySpan] = [spanOf(scene.layers, "x"), spanOf(scene.layers, "y")];
  const [across, up] = [linear(xSpan, [left, right]), linear(ySpan, [bottom, top])];
  const [xAt, yAt] = [linear([left, right], xSpan), linear([top, bottom], [ySpan[1], ySpan[0]])];
  const [first] = scene.layers;

  if (first && isFilled(scene)) {
    const size = { width: right - left, height: bottom - top };
    const ratio = Math.min(sheet.ratio, Math.sqrt(MOST_PIXELS / (size.width * size.height)));
    const image = new ImageData(Math.ceil(size.width * ratio), Math.ceil(size.height * ratio));
    const [xs, ys] = [evenly(xSpan, image.width), evenly(ySpan, image.height).reverse()];
    resample(first.surface, scene.scale, xs, ys).forEach((share, at) => {
      if (Number.isNaN(share)) return;
      put(
        image.data,
        at,
        scene.ramp,
        scene.view === "heat" ? share : banded(share, scene.contours),
      );
    });
    drawPixels(sheet, image, [left, top], size);
  }
  const label = labeller(sheet, scene);
  for (const layer of scene.layers.slice(scene.view === "heat" ? 1 : 0)) {
    paintContours(sheet, scene, layer, (x, y) => [across(x), up(y)], label);
  }

  const ink = themeColor("--control-border");
  const corners = [left, right, right, left, left].map(
    (x, at): Pixel => [x, at & 2 ? top : bottom],
  );
  stroke(sheet, corners, ink);
  for (const tick of valueTicks(xSpan, Math.min(8, (right - left) / 60))) {
    write(sheet, tick.label, [across(tick.value), bottom + 13], "center");
    const ends = [0, 4].map((by): Pixel => [across(tick.value), bottom + by]);
    stroke(sheet, ends, ink);
  }
  for (const tick of valueTicks(ySpan, Math.min(8, (bottom - top) / 40))) {
    write(sheet, tick.label, [left - 7, up(tick.value)], "right");
    const ends = [0, 4].map((by): Pixel => [left - by, up(tick.value)]);
    stroke(sheet, ends, ink);
  }
  write(sheet, t.landscape.direction(1), [(left + right) / 2, bottom + 30], "center");
  sheet.context.save();
  sheet.context.rotate(-Math.PI / 2);
  write(sheet, t.landscape.direction(2), [-(top + bottom) / 2, 7], "center");
  sheet.context.restore();

  return {
    pixelOf: ([x, y]) => [across(x), up(y)],
    pick: ([x, y]) =>
      x >= left && x <= right && y >= top && y <= bottom ? [xAt(x), yAt(y)] : undefined,
  };
}

function paintContours(
  { context }: Sheet,
  { layers, view, scale, contours }: Scene,
  { surface, color }: Layer,
  pixelOf: (x: number, y: number) => Pixel,
  label: ReturnType<typeof labeller>,
): void {
  const [xSpan, ySpan] = [extent(surface.x), extent(surface.y)];
  const [xAt, yAt] = [linear([0, MESH - 1], xSpan), linear([0, MESH - 1], ySpan)];
  const shares = resample(surface, scale, evenly(xSpan, MESH), evenly(ySpan, MESH));
  const levels = contourLines(shares, MESH, contours);
  context.beginPath();
  for (const [x0, y0, x1, y1] of levels.flat()) {
    context.moveTo(...pixelOf(xAt(x0), yAt(y0)));
    context.lineTo(...pixelOf(xAt(x1), yAt(y1)));
  }
  context.strokeStyle = view === "heat" ? "#fff" : layers.length > 1 ? color : "rgb(0 0 0 / 40%)";
  context.lineWidth = layers.length > 1 ? 1.1 : 0.8;
  context.stroke();

  const isInside = (place: number) => place > MESH * 0.06 && place < MESH * 0.94;
  levels.forEach((segments, level) => {
    const inner = segments.filter(([x, y]) => isInside(x) && isInside(y));
    const text = formatNumber(scale.lossAt((level + 1) / (contours + 1)), 3);
    for (const share of [0.2, 0.8, 0.5]) {
      const place = inner[Math.floor(inner.length * share)];
      if (!place || label(text, pixelOf(xAt(place[0]), yAt(place[1])))) break;
    }
  });
}
