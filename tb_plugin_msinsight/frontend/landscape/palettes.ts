import { blend, type Rgb } from "../widgets/heatmap/colors";

export const PALETTES = ["viridis", "magma", "coolwarm", "grey"] as const;
export type Palette = (typeof PALETTES)[number];

/** From the lowest loss to the highest. */
const STOPS: Record<Palette, string[]> = {
  viridis: ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"],
  magma: ["#140e36", "#641a80", "#b73779", "#f7705c", "#febb81", "#fcfdbf"],
  coolwarm: ["#3b4cc0", "#8db0fe", "#dddddd", "#f49a7b", "#b40426"],
  grey: ["#282828", "#ebebeb"],
};

/** Red, green and blue for each of 256 levels. */
export type Ramp = Uint8ClampedArray;

/** A canvas spells any opaque CSS colour as `#rrggbb`. */
function channels(color: string): Rgb {
  const context = document.createElement("canvas").getContext("2d");
  if (context) context.fillStyle = color;
  const packed = Number.parseInt(String(context?.fillStyle).slice(1), 16);
  return [packed >> 16, (packed >> 8) & 255, packed & 255];
}

const rampThrough = (stops: Rgb[]): Ramp =>
  Uint8ClampedArray.from(Array.from({ length: 256 }, (_, at) => blend(stops, at / 255)).flat());

export const paletteRamp = (palette: Palette) => rampThrough(STOPS[palette].map(channels));

/** Shades of a run's colour, which tell two overlaid surfaces apart. */
export function tintRamp(color: string): Ramp {
  const [red, green, blue] = channels(color);
  const towards = (end: number, share: number): Rgb => [
    red + (end - red) * share,
    green + (end - green) * share,
    blue + (end - blue) * share,
  ];
  return rampThrough([towards(0, 0.25), towards(0, 0), towards(255, 0.4)]);
}

/** Colours one pixel by a share from 0 to 1 of the ramp, dimmed by `light`. */
export function put(pixels: Uint8ClampedArray, at: number, ramp: Ramp, share: number, light = 1) {
  const level = 3 * (share <= 0 ? 0 : share >= 1 ? 255 : (share * 255) | 0);
  pixels[4 * at] = (ramp[level] ?? 0) * light;
  pixels[4 * at + 1] = (ramp[level + 1] ?? 0) * light;
  pixels[4 * at + 2] = (ramp[level + 2] ?? 0) * light;
  pixels[4 * at + 3] = 255;
}
