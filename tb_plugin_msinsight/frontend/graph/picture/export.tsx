/** Saves all that is open, on screen or not, with its legend. */
import { render } from "preact";
import { downloadBlob } from "../../lib/download";
import { t } from "../../strings";
import { Figure } from "./Figure";
import { legendSize, SavedLegend } from "./Legend";
import type { Paint } from "./paint";
import type { Scene } from "./scene";

const MARGIN = 20;
/** Within what every browser's canvas can hold. */
const PNG = { scale: 2, side: 16_000, pixels: 16_000_000 };

function standalone(scene: Scene, paint: Paint, title: string) {
  const legend = legendSize(paint);
  const left = legend.width + 2 * MARGIN;
  const width = Math.ceil(left + scene.width + MARGIN);
  const height = Math.ceil(Math.max(scene.height, legend.height) + 2 * MARGIN);
  const sight = { boxes: [...scene.boxes.values()], wires: scene.wires, detailed: true };
  const host = document.createElement("div");
  render(
    <svg {...{ width, height }} viewBox={`0 0 ${width} ${height}`} role="img" aria-label={title}>
      <rect {...{ width, height }} fill={paint.theme.surface} />
      <SavedLegend paint={paint} x={MARGIN} y={MARGIN} />
      <g transform={`translate(${left} ${MARGIN})`}>
        <Figure sight={sight} paint={paint} />
      </g>
    </svg>,
    host,
  );
  const text = new XMLSerializer().serializeToString(host.firstChild ?? host);
  render(null, host);
  return { text, width, height };
}

export async function exportSvg(scene: Scene, paint: Paint, name: string): Promise<void> {
  const { text } = standalone(scene, paint, t.picture.title);
  downloadBlob(new Blob([text], { type: "image/svg+xml" }), `${name}.svg`);
}

export async function exportPng(scene: Scene, paint: Paint, name: string): Promise<void> {
  const { text, width, height } = standalone(scene, paint, t.picture.title);
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const scale = Math.min(
    PNG.scale,
    PNG.side / Math.max(width, height),
    Math.sqrt(PNG.pixels / (width * height)),
  );
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  downloadBlob(await canvas.convertToBlob(), `${name}.png`);
}
