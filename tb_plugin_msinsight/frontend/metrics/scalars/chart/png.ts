import { downloadBlob } from "../../../lib/download";
import { formatNumber } from "../../../lib/format";
import { themeColor } from "../../../state/theme";
import { t } from "../../../strings";
import { LEGEND_ENTRIES } from "./Legend";
import type { Scene, Trace } from "./model";
import { createPlot } from "./plot";

const [WIDTH, PLOT_HEIGHT, MARGIN, HEADER, ROW, COLUMNS] = [960, 480, 16, 56, 20, 3];

/** Saves the scene at one size, whatever the card's, under its title and over its legend. */
export async function downloadPng(scene: Scene, title: string, caption: string): Promise<void> {
  const host = document.createElement("div");
  host.style.cssText = `position:fixed;visibility:hidden;width:${WIDTH}px;height:${PLOT_HEIGHT}px`;
  document.body.append(host);
  const plot = createPlot(host, () => ({ scene, highlight: undefined, onZoom() {} }));
  await Promise.resolve(); // uPlot draws in a microtask.
  const picture = compose(plot.ctx.canvas, scene.traces, title, caption);
  plot.destroy();
  host.remove();
  picture.toBlob((blob) => blob && downloadBlob(blob, `${title}.png`));
}

function compose(plot: HTMLCanvasElement, all: readonly Trace[], title: string, caption: string) {
  const traces = all.slice(0, LEGEND_ENTRIES);
  const cells = traces.length + (all.length > traces.length ? 1 : 0);
  const ratio = plot.width / WIDTH;
  const canvas = document.createElement("canvas");
  canvas.width = (WIDTH + 2 * MARGIN) * ratio;
  canvas.height = (HEADER + PLOT_HEIGHT + Math.ceil(cells / COLUMNS) * ROW + 2 * MARGIN) * ratio;
  const context = canvas.getContext("2d");
  if (!context) return canvas;
  context.fillStyle = themeColor("--surface");
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.scale(ratio, ratio);
  context.translate(MARGIN, 0);
  context.drawImage(plot, 0, HEADER, WIDTH, PLOT_HEIGHT);
  context.textBaseline = "middle";

  const write = (text: string, x: number, y: number, room: number, size = 12, ink = "--text") => {
    context.font = `${size}px ${themeColor("--font")}`;
    context.fillStyle = themeColor(ink);
    context.fillText(shortened(context, text, room), x, y);
  };
  write(title, 0, 24, WIDTH, 16);
  write(caption, 0, 44, WIDTH, 12, "--text-muted");
  const column = WIDTH / COLUMNS;
  const cell = (i: number): [number, number] => [
    (i % COLUMNS) * column,
    HEADER + PLOT_HEIGHT + MARGIN + Math.floor(i / COLUMNS) * ROW,
  ];
  traces.forEach(({ label, color, dash, lastValue }, index) => {
    const [x, y] = cell(index);
    context.strokeStyle = color;
    context.lineWidth = 2.5;
    context.setLineDash(dash);
    context.stroke(new Path2D(`M${x} ${y}h22`));
    const value = lastValue === undefined ? "" : `   ${formatNumber(lastValue, 4)}`;
    write(label + value, x + 28, y, column - 40);
  });
  if (cells > traces.length) {
    write(t.scalars.more(all.length - traces.length), ...cell(traces.length), column);
  }
  return canvas;
}

/** Names differ at their ends, so the beginning is what gets cut. */
function shortened(context: CanvasRenderingContext2D, text: string, room: number): string {
  const letters = [...text].slice(-300);
  let shown = text;
  while (letters.length > 0 && context.measureText(shown).width > room) {
    letters.shift();
    shown = `…${letters.join("")}`;
  }
  return shown;
}
