import type { Arrows, Span } from "../../api/timeline";
import { fitCanvas } from "../../lib/canvas";
import { clamp } from "../../lib/clamp";
import { formatMicroseconds } from "../../lib/format";
import { dark, themeColor } from "../../state/theme";
import { t } from "../../strings";
import { colorOf } from "./colors";
import { bandsBetween, HEAD, ROW, TICKS, topOfRow } from "./layout";
import { piecesOf, rowsInView, type Scene, spanOfBox, stepsOf, xOf } from "./scene";
import { lengthOf, ticks } from "./spans";
import type { Tile } from "./useTiles";

type Pen = CanvasRenderingContext2D;

const TICK_ROOM = 95;
const LETTER = 5.9;
const tileColors = new WeakMap<Tile, { dark: boolean; colors: string[] }>();

export function paint(canvas: HTMLCanvasElement, scene: Scene): void {
  const { width, height, span } = scene;
  const pen = width > 0 && fitCanvas(canvas, { width, height }, devicePixelRatio);
  if (!pen) return;
  fill(pen, "--surface").fillRect(0, 0, width, height);
  const marks = ticks(span, (TICK_ROOM / width) * lengthOf(span));
  fill(pen, "--grid");
  for (const { time } of marks) pen.fillRect(Math.round(xOf(scene, time)), 0, 1, height);

  pen.save();
  pen.translate(0, HEAD - scene.scroll);
  paintBands(pen, scene);
  const ink = themeColor("--text");
  for (const { row, top } of rowsInView(scene)) paintRow(pen, scene, row, top, ink);
  const all = scene.tiles[0]?.arrows;
  if (all) paintArrows(pen, scene, all, 0.35);
  paintChosen(pen, scene);
  pen.restore();

  fill(pen, "--panel").fillRect(0, 0, width, HEAD);
  fill(pen, "--text-muted");
  for (const { time, text } of marks) {
    const x = Math.round(xOf(scene, time));
    pen.fillRect(x, 4, 1, TICKS - 6);
    pen.fillText(text, x + 4, TICKS / 2 + 1);
  }
  paintSteps(pen, scene);
  fill(pen, "--border").fillRect(0, HEAD - 1, width, 1);
  fill(pen, "--focus");
  for (const time of scene.tiles[0]?.marks ?? []) pen.fillRect(xOf(scene, time), HEAD - 5, 2, 5);
  if (scene.measured) paintMeasured(pen, scene, scene.measured);
}

function fill(pen: Pen, variable: string): Pen {
  pen.fillStyle = themeColor(variable);
  return pen;
}

/** Left edge and width. A box far wider than the canvas would be drawn imprecisely. */
function across(scene: Scene, [from, to]: Span): [number, number] {
  const left = Math.max(xOf(scene, from), -2);
  return [left, Math.min(xOf(scene, to), scene.width + 2) - left];
}

function label(pen: Pen, text: string, left: number, room: number, middle: number): void {
  const letters = Math.floor((room - 8) / LETTER);
  const shown = text.length <= letters ? text : `${text.slice(0, letters - 1)}…`;
  if (letters >= 3) pen.fillText(shown, Math.max(left, 0) + 4, middle, room - 8);
}

function paintBands(pen: Pen, scene: Scene): void {
  const [panel, border] = [themeColor("--panel"), themeColor("--border")];
  for (const band of bandsBetween(scene.layout, scene.scroll, scene.scroll + scene.height)) {
    pen.fillStyle = panel;
    if (!band.track) pen.fillRect(0, band.top, scene.width, band.height);
    pen.fillStyle = border;
    pen.fillRect(0, band.top + band.height - 1, scene.width, 1);
  }
  fill(pen, "--control-border");
  for (const { span } of stepsOf(scene)) {
    const [left, width] = across(scene, span);
    if (width > 12) pen.fillRect(Math.round(left), scene.scroll, 1, scene.height);
  }
}

function colorsOf(tile: Tile): string[] {
  let known = tileColors.get(tile);
  if (known?.dark !== dark.value) {
    const colors = tile.roles.map((role, at) => colorOf(tile.names[at] ?? "", role, dark.value));
    known = { dark: dark.value, colors };
    tileColors.set(tile, known);
  }
  return known.colors;
}

function paintRow(pen: Pen, scene: Scene, row: number, top: number, ink: string): void {
  for (const { tile, slices, part } of piecesOf(scene, row)) {
    const colors = colorsOf(tile);
    for (let index = 0; index < slices.counts.length; index++) {
      const [from, to] = spanOfBox(slices, index);
      if (to < part[0]) continue;
      if (from > part[1]) break;
      const [left, width] = across(scene, [Math.max(from, part[0]), Math.min(to, part[1])]);
      const kind = slices.labels[index] ?? 0;
      const single = slices.counts[index] === 1;
      const dimmed = slices.matches?.[index] === 0;
      // A run is as pale as it is idle, or a starved device would look busy from afar.
      const busy = single ? 1 : (slices.busy_ns[index] ?? 0) / (slices.lengths_ns[index] || 1);
      pen.globalAlpha = dimmed ? 0.2 : slices.matches ? 1 : 0.45 + 0.55 * Math.min(busy, 1);
      pen.fillStyle = colors[kind] ?? ink;
      pen.fillRect(left, top, Math.max(single && width > 4 ? width - 0.7 : width, 1), ROW - 1);
      if (single && width > 25) {
        pen.globalAlpha = dimmed ? 0.5 : 1;
        pen.fillStyle = ink;
        label(pen, tile.names[kind] ?? "", left, width, top + ROW / 2);
      }
    }
  }
  pen.globalAlpha = 1;
}

function paintChosen(pen: Pen, scene: Scene): void {
  const { chosen, layout } = scene;
  if (!chosen) return;
  const top = topOfRow(layout, chosen.row);
  const [left, width] = across(scene, [chosen.start_us, chosen.start_us + chosen.duration_us]);
  pen.strokeStyle = themeColor("--text");
  pen.lineWidth = 2;
  if (top !== null && width >= 0) pen.strokeRect(left, top, Math.max(width, 1), ROW - 1);
  paintArrows(pen, scene, chosen.arrows, chosen.arrows.total > 20 ? 0.35 : 0.9);
}

function paintArrows(pen: Pen, scene: Scene, { from, to }: Arrows, strength: number): void {
  const point = (end: Arrows["from"], index: number) => {
    const top = topOfRow(scene.layout, end.rows[index] ?? -1);
    const x = clamp(xOf(scene, end.starts[index] ?? 0), -1e5, 1e5);
    return top === null ? null : { x, y: top + ROW / 2 };
  };
  pen.strokeStyle = fill(pen, "--text").fillStyle;
  pen.lineWidth = 1;
  pen.globalAlpha = strength;
  for (let index = 0; index < from.events.length; index++) {
    const [tail, head] = [point(from, index), point(to, index)];
    if (!tail || !head) continue;
    const bend = clamp((head.x - tail.x) / 2, 20, 80);
    pen.beginPath();
    pen.moveTo(tail.x, tail.y);
    pen.bezierCurveTo(tail.x + bend, tail.y, head.x - bend, head.y, head.x - 5, head.y);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(head.x, head.y);
    pen.lineTo(head.x - 6, head.y - 3.5);
    pen.lineTo(head.x - 6, head.y + 3.5);
    pen.fill();
  }
  pen.globalAlpha = 1;
}

function paintSteps(pen: Pen, scene: Scene): void {
  const [plain, accent, ink] = ["--border", "--accent", "--text"].map(themeColor);
  for (const { step, span } of stepsOf(scene)) {
    const [left, width] = across(scene, span);
    if (width < 0) continue;
    pen.fillStyle = (step === scene.step ? accent : plain) ?? "";
    pen.globalAlpha = step === scene.step ? 0.5 : 1;
    pen.fillRect(left, TICKS, Math.max(width - 1, 1), ROW);
    pen.globalAlpha = 1;
    pen.fillStyle = ink ?? "";
    const name = t.timeline.step(step);
    const texts = [`${name} · ${formatMicroseconds(lengthOf(span))}`, name, String(step)];
    const text = texts.find(({ length }) => length * LETTER + 8 <= width);
    if (text) pen.fillText(text, Math.max(left, 0) + 4, TICKS + ROW / 2 + 1);
  }
}

function paintMeasured(pen: Pen, scene: Scene, span: Span): void {
  const [left, width] = across(scene, span);
  const text = formatMicroseconds(lengthOf(span));
  const room = pen.measureText(text).width + 12;
  const middle = clamp(left + width / 2, room / 2, scene.width - room / 2);
  fill(pen, "--accent-soft").fillRect(left, 0, width, scene.height);
  fill(pen, "--text").fillRect(middle - room / 2, 1, room, TICKS - 2);
  fill(pen, "--surface").fillText(text, middle - room / 2 + 6, TICKS / 2 + 1);
}
