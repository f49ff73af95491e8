import type { Size } from "../hooks/useSize";
import { themeColor } from "../state/theme";

/** Gives the canvas `ratio` pixels for each of the page's, and a pen with the charts' lettering. */
export function fitCanvas(canvas: HTMLCanvasElement | null, size: Size, ratio: number) {
  const context = canvas?.getContext("2d");
  if (!canvas || !context) return undefined;
  const [width, height] = [Math.round(size.width * ratio), Math.round(size.height * ratio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.font = `11px ${themeColor("--font")}`;
  context.textBaseline = "middle";
  return context;
}
