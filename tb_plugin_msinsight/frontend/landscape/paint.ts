/** A whole picture: the surface and its colour bar, and over them the paths. */
import { downloadBlob } from "../lib/download";
import { formatInteger, formatNumber } from "../lib/format";
import { themeColor } from "../state/theme";
import { t } from "../strings";
import { banded, paintFlat } from "./flat";
import { put } from "./palettes";
import {
  BAR_ROOM,
  drawPixels,
  isFilled,
  labeller,
  type Pixel,
  type Projection,
  type Scene,
  type Sheet,
  sheetOn,
  stroke,
  write,
} from "./scene";
import { paintSolid } from "./solid";
import { evenly, type Surface } from "./surface";

const PATH_COLOR = "#ff5722";
const EXPORT = { width: 960, height: 680, header: 56, margin: 16 };

/** Such as `Epoch 3`. */
export function pointName({ source }: Surface, index: number): string {
  const number = source.intervals[index];
  if (number === undefined) return t.landscape.point(formatInteger(index + 1));
  return (source.unit === "epoch" ? t.landscape.epoch : t.landscape.step)(formatInteger(number));
}

export function paintSurface(sheet: Sheet, scene: Scene): Projection {
  const solid = scene.view === "3d";
  const projection = (solid ? paintSolid : paintFlat)(sheet, scene);
  if (solid ? scene.layers.length === 1 : isFilled(scene)) paintColorBar(sheet, scene);
  return projection;
}

function paintColorBar(sheet: Sheet, { view, ramp, scale, contours }: Scene): void {
  const [left, top, height] = [sheet.width - BAR_ROOM + 18, 30, sheet.height - 68];
  const image = new ImageData(1, 1024);
  evenly([1, 0], image.height).forEach((share, at) => {
    put(image.data, at, ramp, view === "contour" ? banded(share, contours) : share);
  });
  drawPixels(sheet, image, [left, top], { width: 12, height });
  write(sheet, t.landscape.loss, [left, top - 15], "left");
  for (const share of evenly([0, 1], 5)) {
    const text = formatNumber(scale.lossAt(share), 3);
    write(sheet, text, [left + 17, top + height * (1 - share)], "left");
  }
}

export function dot({ context }: Sheet, [x, y]: Pixel, radius: number, color: string): void {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = color;
  context.fill();
  context.strokeStyle = "#fff";
  context.lineWidth = 1.5;
  context.stroke();
}

function star(sheet: Sheet, [x, y]: Pixel, color: string): void {
  const outline = evenly([0, 2 * Math.PI], 11).map((angle, at): Pixel => {
    const reach = at % 2 ? 4.5 : 10;
    return [x + reach * Math.sin(angle), y - reach * Math.cos(angle)];
  });
  stroke(sheet, outline, "#fff", 3);
  sheet.context.fillStyle = color;
  sheet.context.fill();
}

/** Each path as far as its point number `until`, and its end point. Nothing hides them. */
export function paintPaths(sheet: Sheet, scene: Scene, { pixelOf }: Projection, until: number) {
  const label = labeller(sheet, scene);
  const isPlaced = ([x, y]: Pixel) => Number.isFinite(x + y);
  for (const { surface, color } of scene.layers) {
    const ink = scene.layers.length > 1 ? color : PATH_COLOR;
    const pixels = surface.path.slice(0, until + 1).map(pixelOf);
    const placed = pixels.filter(isPlaced);
    stroke(sheet, placed, "#fff", 4.5);
    stroke(sheet, placed, ink, 2.2);
    const every = Math.ceil(surface.path.length / 40);
    const marked = [...pixels.entries()].filter(
      ([index, pixel]) => isPlaced(pixel) && (index % every === 0 || index === pixels.length - 1),
    );
    for (const [index, pixel] of marked) dot(sheet, pixel, index === until ? 6 : 3.5, ink);
    const end = surface.end && pixelOf(surface.end);
    if (end && isPlaced(end)) star(sheet, end, ink);
    const outer = [...marked.slice(-1), ...marked.slice(0, 1)];
    for (const [index, [x, y]] of outer) label(pointName(surface, index), [x, y - 18]);
    for (const [index, [x, y]] of marked.slice(1, -1)) {
      label(formatInteger(surface.source.intervals[index] ?? index + 1), [x, y - 14]);
    }
  }
}

/** Saves the scene at one size, whatever the card's. `until` is null to leave the paths out. */
export function downloadPng(scene: Scene, until: number | null, caption: string): void {
  const { width, height, header, margin } = EXPORT;
  const canvas = document.createElement("canvas");
  const page = sheetOn(canvas, { width: width + 2 * margin, height: height + header + margin }, 2);
  if (!page) return;
  const { context } = page;
  context.fillStyle = themeColor("--surface");
  context.fillRect(0, 0, page.width, page.height);
  context.translate(margin, header);
  const sheet = { ...page, width, height };
  const projection = paintSurface(sheet, { ...scene, draft: false });
  if (until !== null) paintPaths(sheet, scene, projection, until);
  write(sheet, caption, [0, -14], "left");
  context.font = `16px ${themeColor("--font")}`;
  scene.layers.forEach(({ run, color }, index, { length }) => {
    dot(sheet, [(index * width) / 2 + 6, -34], 6, color);
    context.fillStyle = themeColor("--text");
    context.fillText(run, (index * width) / 2 + 18, -34, width / length - 30);
  });
  const name = ["landscape", ...scene.layers.map(({ run }) => run).filter((run) => run !== ".")];
  canvas.toBlob((blob) => blob && downloadBlob(blob, `${name.join("-")}.png`));
}
