/** From values to pixels. No DOM. */

import { type HeatGrid, MARK } from "../../api/tensors";
import { clamp } from "../../lib/clamp";

export type Rgb = readonly [number, number, number];

/** A diverging scale has zero in its middle. */
export interface ColorScale {
  kind: "diverging" | "sequential";
  low: number;
  high: number;
}

const BLUES: Rgb[] = [
  [24, 72, 140],
  [96, 160, 210],
];
const REDS: Rgb[] = [
  [236, 140, 96],
  [160, 24, 36],
];
const LIGHT = {
  diverging: [...BLUES, [246, 246, 246], ...REDS] as Rgb[],
  sequential: [
    [240, 246, 252],
    [96, 160, 210],
    [10, 42, 98],
  ] as Rgb[],
};
/** On a dark page, what is near zero is dark. */
const DARK = {
  diverging: [
    [160, 212, 255],
    [48, 118, 190],
    [28, 28, 30],
    [190, 76, 44],
    [255, 186, 140],
  ] as Rgb[],
  sequential: [
    [16, 22, 34],
    [48, 118, 190],
    [214, 236, 255],
  ] as Rgb[],
};

/** In order of precedence, and unlike any colour of the scales. */
export const MARK_COLORS: readonly (readonly [flag: number, color: Rgb])[] = [
  [MARK.nan, [255, 0, 212]],
  [MARK.posInf, [255, 214, 0]],
  [MARK.negInf, [0, 200, 83]],
];

export const css = (color: Rgb) => `rgb(${color.join(" ")})`;

export const stopsOf = (scale: ColorScale, dark: boolean) => (dark ? DARK : LIGHT)[scale.kind];

/** Give two maps the scale of their joint range to compare them. */
export function scaleFor(min: number, max: number): ColorScale {
  if (min >= 0 || max <= 0) return { kind: "sequential", low: min, high: max };
  const reach = Math.max(-min, max);
  return { kind: "diverging", low: -reach, high: reach };
}

/** RGBA for each cell: its mark, or else whichever of its extremes is further from zero. */
export function paint(grid: HeatGrid, scale: ColorScale, dark: boolean) {
  const stops = stopsOf(scale, dark);
  const ramp = Array.from({ length: 255 }, (_, level) => blend(stops, level / 254));
  const width = scale.high / 2 - scale.low / 2;
  const pixels = new Uint8ClampedArray(grid.low.length * 4).fill(255);
  grid.low.forEach((low, cell) => {
    const high = grid.high?.[cell] ?? low;
    const value = Math.abs(low) > Math.abs(high) ? low : high;
    const share = width > 0 ? (value / 2 - scale.low / 2) / width : 0.5;
    const marks = grid.marks?.[cell] ?? 0;
    const color = marks
      ? MARK_COLORS.find(([flag]) => marks & flag)?.[1]
      : ramp[Math.round(254 * clamp(share, 0, 1))];
    pixels.set(color ?? [], cell * 4);
  });
  return pixels;
}

export function blend(stops: Rgb[], share: number): number[] {
  const place = share * (stops.length - 1);
  const [from = [], to = []] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
  return from.map((start, channel) => start + ((to[channel] ?? 0) - start) * (place % 1));
}
