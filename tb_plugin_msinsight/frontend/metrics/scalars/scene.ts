/** Fits a chart's ranges to its lines, and adds its findings and thresholds. */
import type { Finding } from "../../api/findings";
import type { Threshold } from "../../api/rules";
import { toFlags, toLimits, withLimits } from "./annotations";
import type { Scene, Zoom } from "./chart/model";
import { fitX, fitY, yScale } from "./chart/ranges";
import { axis, smoothing } from "./settings";
import type { Named } from "./useCurves";

export interface Look {
  zoom: Zoom;
  log: boolean;
  outliersIgnored: boolean;
  findings?: readonly Finding[];
  thresholds?: readonly (Threshold & { tags: string[] })[];
}

export function layOut(
  drawn: Pick<Scene, "traces" | "rules">,
  sources: readonly Named[],
  look: Look,
) {
  const { zoom, log, outliersIgnored, findings = [], thresholds = [] } = look;
  const smoothed = smoothing.value > 0;
  const x = zoom.x ?? fitX(drawn.traces);
  const fit = fitY(drawn.traces, x, log);
  const chosen = zoom.y && (!log || zoom.y[0] > 0) ? zoom.y : undefined;
  const limits = toLimits(thresholds, sources);
  const fitted = withLimits(outliersIgnored ? fit.withoutOutliers : fit.all, limits, log);
  const y = yScale(chosen ?? fitted, log, !chosen);
  const flags = toFlags(findings, drawn.traces, axis.value);
  const scene: Scene = { ...drawn, flags, limits, axis: axis.value, x, y, smoothed };
  return { scene, fit: chosen ? { ...fit, worstOutlier: undefined } : fit };
}
