import { batch, signal } from "@preact/signals";
import { clamp } from "../lib/clamp";
import {
  booleanCodec,
  enumCodec,
  numberCodec,
  stringCodec,
  urlSignal,
  wholeOrNullCodec,
} from "../state/url";
import { PALETTES } from "./palettes";

export const VIEWS = ["contour", "heat", "3d"] as const;
export const LAYOUTS = ["tiled", "overlaid"] as const;
export const CONTOURS = { min: 2, max: 50 };
const ZOOM = { min: 0.5, max: 4 };
const HOME = { azimuth: 330, elevation: 45, zoom: 1 };

export const view = urlSignal("landView", "contour", enumCodec(VIEWS));
export const layout = urlSignal("landLayout", "tiled", enumCodec(LAYOUTS));
/** `training`, `result`, or `tag:` and a tag. */
export const interval = urlSignal("landInterval", "training", stringCodec);
export const overlaid = [
  urlSignal("landA", "", stringCodec),
  urlSignal("landB", "", stringCodec),
] as const;
export const pageNumber = urlSignal("landPage", 1, numberCodec(1));
export const palette = urlSignal("landColors", "viridis", enumCodec(PALETTES));
export const log = urlSignal("landLog", false, booleanCodec);
export const sameScale = urlSignal("landSame", true, booleanCodec);
export const contours = urlSignal("landContours", 12, numberCodec(CONTOURS.min, CONTOURS.max));
export const lighting = urlSignal("landLight", 60, numberCodec(0, 100));
export const showPath = urlSignal("landPath", true, booleanCodec);
/** The index of the last point of the path that is shown; null for all. */
export const pathPoint = urlSignal("landPoint", null, wholeOrNullCodec);

export const azimuth = urlSignal("landTurn", HOME.azimuth, numberCodec(0, 360));
export const elevation = urlSignal("landTilt", HOME.elevation, numberCodec(0, 90));
export const zoom = urlSignal("landZoom", HOME.zoom, numberCodec(ZOOM.min, ZOOM.max));

/** While the camera moves, surfaces are drawn more coarsely. */
export const moving = signal(false);
const SETTLE_MS = 250;
let settling: number | undefined;

/** Called on release, not after a pause: painting in full would interrupt a slow drag. */
export function settleCamera(): void {
  clearTimeout(settling);
  settling = setTimeout(() => {
    moving.value = false;
  }, SETTLE_MS);
}

/** By degrees, and by a factor of zoom. All surfaces share the one camera. */
export function moveCamera(turn: number, tilt: number, factor = 1): void {
  const rounded = (value: number) => Number(value.toFixed(2));
  clearTimeout(settling);
  batch(() => {
    moving.value = true;
    azimuth.value = rounded((((azimuth.value + turn) % 360) + 360) % 360);
    elevation.value = rounded(clamp(elevation.value + tilt, 0, 90));
    zoom.value = rounded(clamp(zoom.value * factor, ZOOM.min, ZOOM.max));
  });
}

export function resetCamera(): void {
  batch(() => {
    azimuth.value = HOME.azimuth;
    elevation.value = HOME.elevation;
    zoom.value = HOME.zoom;
  });
}
