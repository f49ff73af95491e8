/**
 * Draws a scene's lines and marks. uPlot's own series would not do: each line has its own x
 * values, and a canvas loses a path that runs to 1e30.
 */
import { clamp } from "../../../lib/clamp";
import { formatNumber } from "../../../lib/format";
import { themeColor } from "../../../state/theme";
import { paintFlags } from "./flags";
import {
  type Limit,
  type Line,
  linesOf,
  placeOf,
  pointsIn,
  type Scene,
  type Trace,
  within,
} from "./model";

/** The plotting area in CSS pixels, with the context's origin at its upper left corner. */
export interface Area {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
}

const FAINT = 0.25;
const REPLACED = 0.45;
/** Tells a replaced line from the raw values behind a smoothed one. */
const REPLACED_DASH = [3, 2];
/** How far a line may run beyond the area, in heights of it. */
const OVERSHOOT = 1000;
/** Dots show once points are this many pixels apart, on average. */
const DOT_SPACING = 7;
const MARK = 4;
/** More traces than this are drawn thin and without dots. */
const CROWD = 30;
/** Behind more smoothed lines than this, raw ones would be too faint to see and slow to draw. */
const THRONG = 100;

export function paintScene(area: Area, scene: Scene, highlight: string | undefined): void {
  const painter = new Painter(area, scene);
  const strength = (trace: Trace) =>
    highlight === undefined || highlight === trace.key ? 1 : 0.15;
  const traces = scene.traces.toSorted((a, b) => strength(a) - strength(b));
  paintFlags(area, scene);
  painter.clipped(() => {
    for (const trace of traces) painter.background(trace, strength(trace), highlight);
    for (const trace of traces) painter.foreground(trace, strength(trace));
  });
  for (const limit of scene.limits ?? []) painter.limit(limit, strength);
  for (const trace of traces) painter.marks(trace, strength(trace));
  painter.rules();
}

class Painter {
  private readonly context: CanvasRenderingContext2D;
  /** The stretches of each row of labels that are taken. */
  private readonly labelled = new Map<number, [number, number][]>();
  private readonly ink = themeColor("--text");
  private readonly paper = themeColor("--surface");

  constructor(
    private readonly area: Area,
    private readonly scene: Scene,
  ) {
    this.context = area.context;
    this.context.font = `11px ${themeColor("--font")}`;
    this.context.lineJoin = "round";
    this.context.textAlign = "left";
    this.context.textBaseline = "middle";
  }

  clipped(draw: () => void, top = 0, bottom = this.area.height): void {
    const { context, width } = this.area;
    context.save();
    context.beginPath();
    context.rect(-3, top, width + 6, bottom - top);
    context.clip();
    draw();
    context.restore();
  }

  background(trace: Trace, strength: number, highlight: string | undefined): void {
    this.pen(trace.color, REPLACED * strength, this.lineWidth, REPLACED_DASH);
    for (const line of trace.replaced) this.stroke(line, "value", this.isSparse(trace, line));
    const rivals = trace.key === highlight ? 1 : this.scene.traces.length;
    if (!this.scene.smoothed || rivals > THRONG) return;
    // Many faint lines on top of each other would add up to a solid block.
    this.pen(trace.color, FAINT * strength * Math.min(1, 20 / rivals), Math.min(1, this.lineWidth));
    this.stroke(trace.line, "value", this.isSparse(trace, trace.line));
  }

  foreground(trace: Trace, strength: number): void {
    const { smoothed } = this.scene;
    this.pen(trace.color, strength, this.lineWidth, trace.dash);
    this.stroke(trace.line, smoothed ? "smoothed" : "value", this.isSparse(trace, trace.line));
  }

  /** NaN is a cross, an infinity a solid arrow and a value off the scale an open one. */
  marks(trace: Trace, strength: number): void {
    for (const line of linesOf(trace)) {
      this.pen(trace.color, strength * (line === trace.line ? 1 : REPLACED), 1.5);
      const drawnAt = new Map<string, number>();
      for (const { x, value } of pointsIn(line, this.scene.x)) {
        const finite = Number.isFinite(value);
        if (finite && within(this.scene.y.toUnit(value), [0, 1])) continue;
        const [left, top] = [this.left(x), placeOf(value, this.scene.y) === 1];
        const kind = finite ? String(top) : String(value);
        const previous = drawnAt.get(kind) ?? -Infinity;
        if (left - previous < (finite ? 4 : 2.5) * MARK) continue;
        drawnAt.set(kind, left);
        this.mark(left, top, value);
        if (!finite && previous === -Infinity) {
          this.label(formatNumber(value), left, top ? [-7, 16] : [this.area.height - 16]);
        }
      }
    }
  }

  rules(): void {
    const { context, height } = this.area;
    for (const { x, color, label } of this.scene.rules) {
      if (!within(x, this.scene.x)) continue;
      this.pen(color, 0.8, 1, [3, 3]);
      context.beginPath();
      context.moveTo(this.left(x), 0);
      context.lineTo(this.left(x), height);
      context.stroke();
      this.label(label, this.left(x), [-7]);
    }
  }

  /** Draws the lines again, in red, where they lie beyond it. */
  limit({ value, side, traces }: Limit, strength: (trace: Trace) => number): void {
    const { context, width, height } = this.area;
    const color = themeColor("--error");
    const unit = this.scene.y.toUnit(value);
    const level = (1 - placeOf(value, this.scene.y)) * height;
    const redraw = () => {
      const limited = new Set(traces);
      for (const trace of this.scene.traces.filter(({ key }) => limited.has(key))) {
        this.pen(color, strength(trace), this.lineWidth, trace.dash);
        this.stroke(trace.line, "value", this.isSparse(trace, trace.line));
      }
    };
    this.clipped(redraw, side === "above" ? 0 : level, side === "above" ? level : height);
    const offScale = unit > 1 ? " ↑" : unit < 0 ? " ↓" : "";
    if (!offScale) {
      this.pen(color, 0.8, 1, [6, 4]);
      context.beginPath();
      context.moveTo(0, level);
      context.lineTo(width, level);
      context.stroke();
    }
    const text = `${side === "above" ? ">" : "<"} ${formatNumber(value)}${offScale}`;
    this.label(text, width - 20, [level - 7]);
  }

  /** A canvas draws hairlines many times faster than wider ones. */
  private get lineWidth(): number {
    return this.scene.traces.length > CROWD ? 1 / devicePixelRatio : 1.5;
  }

  private left(x: number): number {
    const [low, high] = this.scene.x;
    return ((x - low) / (high - low)) * this.area.width;
  }

  private isSparse(trace: Trace, line: Line): boolean {
    if (!trace.exact || this.scene.traces.length > CROWD) return false;
    const inside = pointsIn(line, this.scene.x);
    const span = this.left(inside.at(-1)?.x ?? 0) - this.left(inside[0]?.x ?? 0);
    return span >= (inside.length - 1) * DOT_SPACING;
  }

  private pen(color: string, alpha: number, width: number, dash: readonly number[] = []): void {
    const { context } = this;
    context.strokeStyle = context.fillStyle = color;
    context.globalAlpha = alpha;
    context.lineWidth = width;
    context.setLineDash(dash);
  }

  /** Breaks at values without a place. A stretch too short to see always gets a dot. */
  private stroke(line: Line, field: "value" | "smoothed", dotted: boolean): void {
    const [path, dots] = [new Path2D(), new Path2D()];
    const dot = (left: number, top: number, radius: number) => {
      dots.moveTo(left + radius, top);
      dots.arc(left, top, radius, 0, 2 * Math.PI);
    };
    let start: [left: number, top: number] | undefined;
    let reach = 0;
    const endStretch = () => {
      if (start && reach < 2) dot(...start, 3);
      start = undefined;
    };
    for (const point of pointsIn(line, this.scene.x, 1)) {
      const unit = this.scene.y.toUnit(point[field]);
      if (!Number.isFinite(point[field]) || unit === -Infinity) {
        endStretch();
        continue;
      }
      const left = this.left(point.x);
      const top = (1 - clamp(unit, -OVERSHOOT, OVERSHOOT)) * this.area.height;
      if (start) path.lineTo(left, top);
      else path.moveTo(left, top);
      reach = start ? Math.max(reach, left - start[0], Math.abs(top - start[1])) : 0;
      start ??= [left, top];
      if (dotted) dot(left, top, 2.2);
    }
    endStretch();
    this.context.stroke(path);
    this.context.fill(dots);
  }

  private mark(left: number, atTop: boolean, value: number): void {
    const { context, height } = this.area;
    const [tip, base] = atTop ? [0, 2 * MARK] : [height, height - 2 * MARK];
    context.beginPath();
    context.moveTo(left - MARK, base);
    if (Number.isNaN(value)) {
      context.lineTo(left + MARK, tip);
      context.moveTo(left - MARK, tip);
    } else {
      context.lineTo(left, tip);
    }
    context.lineTo(left + MARK, base);
    if (Math.abs(value) === Infinity) context.fill();
    else context.stroke();
  }

  /** Writes in the first of `rows` that has room, or not at all. */
  private label(text: string, centre: number, rows: number[]): void {
    const { context } = this;
    const { width } = context.measureText(text);
    const left = clamp(centre - width / 2, 0, this.area.width + 8 - width);
    const isFree = (row: number) =>
      !this.labelled.get(row)?.some(([from, to]) => left < to + 4 && left + width > from - 4);
    const row = rows.find(isFree);
    if (row === undefined) return;
    this.labelled.set(row, [...(this.labelled.get(row) ?? []), [left, left + width]]);
    context.save();
    this.pen(this.paper, 1, 3);
    context.strokeText(text, left, row);
    context.fillStyle = this.ink;
    context.fillText(text, left, row);
    context.restore();
  }
}
