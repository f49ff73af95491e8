/** From findings and thresholds to what a chart draws of them. */
import type { Finding } from "../../api/findings";
import type { Threshold } from "../../api/rules";
import type { Axis } from "../../api/scalars";
import type { Flag, Limit, Line, Range, Trace } from "./chart/model";
import type { Named } from "./useCurves";

/** The least number of steps shown on either side of a finding. */
const CONTEXT_STEPS = 10;

export const traceKey = (run: string | null, tag: string | null) => JSON.stringify([run, tag]);

/** Undefined for a step outside the part of the line that is loaded. */
function xAt(step: number, line: Line, axis: Axis): number | undefined {
  if (axis === "step") return step;
  const point = line.find((each) => each.step >= step);
  return point === line[0] && point?.step !== step ? undefined : point?.x;
}

export function toFlags(findings: readonly Finding[], traces: readonly Trace[], axis: Axis) {
  const byKey = new Map(traces.map((trace) => [trace.key, trace]));
  return findings.flatMap(({ run, tag, step, end_step, severity, message }): Flag[] => {
    const trace = byKey.get(traceKey(run, tag));
    if (!trace || step === null) return [];
    const [first, last] = [trace.line[0], trace.line.at(-1)];
    const end = end_step ?? step;
    if (axis !== "step" && (!first || !last || end < first.step || step > last.step)) return [];
    const from = xAt(step, trace.line, axis) ?? first?.x ?? 0;
    const to = xAt(end, trace.line, axis) ?? last?.x ?? from;
    return [{ x: [from, to], severity, message, trace }];
  });
}

export function toLimits(
  thresholds: readonly (Threshold & { tags: string[] })[],
  sources: readonly Named[],
): Limit[] {
  return thresholds.flatMap((threshold) => {
    const traces = sources
      .filter(
        ({ run, tag }) => threshold.tags.includes(tag) && (threshold.run ?? run.name) === run.name,
      )
      .map(({ key }) => key);
    return (["above", "below"] as const).flatMap((side) => {
      const value = threshold[side];
      return value === null || traces.length === 0 ? [] : [{ value, side, traces }];
    });
  });
}

/** Makes room for the limits that lie near; a far one would flatten the lines. */
export function withLimits(range: Range | undefined, limits: readonly Limit[], log: boolean) {
  if (!range) return range;
  const [low, high] = range;
  const reach = high - low || Math.abs(high);
  const isNear = (value: number) =>
    log ? value >= low / 10 && value <= high * 10 : value >= low - reach && value <= high + reach;
  const near = limits.map(({ value }) => value).filter(isNear);
  return [Math.min(low, ...near), Math.max(high, ...near)] as const;
}

/** The steps that the finding's link shows under `key`, or else its own and some around them. */
export function stepsAround({ step, end_step, link }: Finding, key: string): Range | undefined {
  const [low, high] = link[key]?.split(",").map(Number) ?? [];
  if (low !== undefined && high !== undefined) return [low, high];
  if (step === null) return undefined;
  const margin = Math.max(CONTEXT_STEPS, ((end_step ?? step) - step) / 2, step / 20);
  return [Math.max(Math.min(step, 0), step - margin), (end_step ?? step) + margin];
}
