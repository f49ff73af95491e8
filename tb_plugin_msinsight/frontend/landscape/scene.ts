/** What the painters are given, what they give back, and the strokes that they share. */

import type { Size } from "../hooks/useSize";
import { fitCanvas } from "../lib/canvas";
import type { Span } from "../lib/scales";
import { themeColor } from "../state/theme";
import type { Ramp } from "./palettes";
import type { VIEWS } from "./state";
import { extent, type LossScale, type Point, type Surface } from "./surface";

export interface Layer {
  run: string;
  color: string;
  surface: Surface;
}

export interface Scene {
  /** One, or two that are overlaid. */
  layers: readonly Layer[];
  view: (typeof VIEWS)[number];
  scale: LossScale;
  ramp: Ramp;
  contours: number;
  /** From 0 to 1. */
  lighting: number;
  /** In degrees. */
  azimuth: number;
  elevation: number;
  zoom: number;
  /** Speed matters more than detail. */
  draft: boolean;
}

/** A canvas of `width` by `height` CSS pixels, each `ratio` of its own pixels wide. */
export interface Sheet extends Size {
  context: CanvasRenderingContext2D;
  ratio: number;
}

export type Pixel = readonly [number, number];

/** Ties a painted picture to the plane. */
export interface Projection {
  pixelOf(point: Point): Pixel;
  /** The x and y under a pixel. */
  pick(pixel: Pixel): Pixel | undefined;
}

/** Kept free on the right, for the colour bar. */
export const BAR_ROOM = 84;

export const spanOf = (layers: readonly Layer[], axis: "x" | "y"): Span =>
  extent(layers.flatMap(({ surface }) => extent(surface[axis])));

/** Two runs' contours are lines in their own colours, with nothing filled. */
export const isFilled = ({ layers, view }: Scene) => layers.length === 1 || view === "heat";

/** Sizes and clears the canvas. */
export function sheetOn(canvas: HTMLCanvasElement | null, size: Size, ratio: number) {
  const context = fitCanvas(canvas, size, ratio);
  if (!context) return undefined;
  context.clearRect(0, 0, size.width + 1, size.height + 1);
  context.lineJoin = "round";
  context.lineCap = "round";
  return { ...size, context, ratio };
}

/** Unlike `putImageData`, it scales the image and keeps what lies under its clear parts. */
export function drawPixels({ context }: Sheet, image: ImageData, [x, y]: Pixel, size: Size): void {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  context.drawImage(canvas, x, y, size.width, size.height);
}

export function write(sheet: Sheet, text: string, [x, y]: Pixel, align: CanvasTextAlign): void {
  sheet.context.textAlign = align;
  sheet.context.fillStyle = themeColor("--text-muted");
  sheet.context.fillText(text, x, y);
}

export function stroke({ context }: Sheet, pixels: readonly Pixel[], color: string, width = 1) {
  context.beginPath();
  for (const [x, y] of pixels) context.lineTo(x, y);
  context.strokeStyle = color;
  context.lineWidth = width;
  context.stroke();
}

/** Writes outlined labels that can be read on any colour, and drops those that would collide. */
export function labeller({ context }: Sheet, scene: Scene) {
  const onColor = scene.view === "3d" || isFilled(scene);
  const ink = onColor ? "#fff" : themeColor("--text");
  const halo = onColor ? "rgb(0 0 0 / 70%)" : themeColor("--surface");
  const taken: [x: number, y: number, half: number][] = [];
  return (text: string, [x, y]: Pixel): boolean => {
    const half = context.measureText(text).width / 2 + 3;
    if (taken.some(([u, v, other]) => Math.abs(u - x) < half + other && Math.abs(v - y) < 14)) {
      return false;
    }
    taken.push([x, y, half]);
    context.textAlign = "center";
    context.strokeStyle = halo;
    context.lineWidth = 3;
    context.strokeText(text, x, y);
    context.fillStyle = ink;
    context.fillText(text, x, y);
    return true;
  };
}
