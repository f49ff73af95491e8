/** From the server's curves to what a chart draws. */
import { toNumber } from "../../api/client";
import type { Axis, Curve } from "../../api/scalars";
import { paletteColor, runColor } from "../../state/colors";
import { t } from "../../strings";
import type { Line, Point, Rule, Trace } from "./chart/model";
import type { Loaded } from "./useCurves";

const DASHES = [[], [6, 3], [2, 2], [8, 2, 2, 2], [12, 4], [2, 5]];

function xOf(curve: Curve, axis: Axis, step: number, wallTime: number): number {
  if (axis === "step") return step;
  return axis === "wall" ? wallTime : wallTime - toNumber(curve.first_wall_time ?? 0);
}

/** A curve's lines by attempt; 0 is the last. */
function splitLines(curve: Curve, axis: Axis): Map<number, Line> {
  const lines = new Map<number, Point[]>();
  curve.steps.forEach((step, i) => {
    const wallTime = toNumber(curve.wall_times[i] ?? "NaN");
    const x = xOf(curve, axis, step, wallTime);
    if (!Number.isFinite(x)) return;
    const attempt = curve.lines[i] ?? 0;
    if (!lines.has(attempt)) lines.set(attempt, []);
    lines.get(attempt)?.push({
      x,
      step,
      wallTime,
      elapsed: xOf(curve, "relative", step, wallTime),
      value: toNumber(curve.values[i] ?? "NaN"),
      smoothed: toNumber(curve.smoothed[i] ?? "NaN"),
    });
  });
  for (const line of lines.values()) line.sort((a, b) => a.x - b.x);
  return lines;
}

const split = new WeakMap<Curve, { axis: Axis; lines: Map<number, Line> }>();

/** When one run of many has news, the lines of the others are not made again. */
function linesOfCurve(curve: Curve, axis: Axis): Map<number, Line> {
  const known = split.get(curve);
  if (known?.axis === axis) return known.lines;
  const lines = splitLines(curve, axis);
  split.set(curve, { axis, lines });
  return lines;
}

/** Colour tells the run and dash the tag. With one run, colour is free to tell the tag too. */
export function toTraces(loaded: Loaded[], tags: readonly string[], runCount: number, axis: Axis) {
  const rules: Rule[] = [];
  const traces = loaded.map(({ key, run, tag, curve }): Trace => {
    const byTag = tags.length > 1 && runCount === 1;
    const color = byTag ? paletteColor(tags.indexOf(tag)) : runColor(run.name);
    for (const { step, wall_time } of curve.restarts) {
      const x = xOf(curve, axis, step, toNumber(wall_time));
      rules.push({ x, color, label: t.scalars.restart });
    }
    const lines = linesOfCurve(curve, axis);
    return {
      key,
      label: tags.length === 1 ? run.name : byTag ? tag : `${run.name} · ${tag}`,
      color,
      dash: DASHES[tags.indexOf(tag) % DASHES.length] ?? [],
      line: lines.get(0) ?? [],
      replaced: [...lines].flatMap(([attempt, line]) => (attempt === 0 ? [] : [line])),
      exact: curve.exact,
      lastValue: curve.last ? toNumber(curve.last.value) : undefined,
    };
  });
  return { traces, rules };
}
