import { useMemo } from "preact/hooks";
import type { RunInfo } from "../../api/runs";
import type { CurveQuery } from "../../api/scalars";
import { recolorings } from "../../state/colors";
import { dark } from "../../state/theme";
import type { Range, Scene, Zoom } from "./chart/model";
import { fitX, fitY, yScale } from "./chart/ranges";
import { axis, smoothing } from "./settings";
import { toTraces } from "./traces";
import { type Source, useCurves } from "./useCurves";

interface View {
  zoom: Zoom;
  log: boolean;
  outliersIgnored: boolean;
  width: number;
  visible: boolean;
}

/** The points of all a chart's lines together, beyond which each gets fewer. */
const CHART_POINTS = 32_000;

function queryFor(lines: number, width: number, x: Range | undefined): CurveQuery {
  const share = CHART_POINTS / 2 ** Math.ceil(Math.log2(Math.max(lines, 1)));
  const points = Math.max(200, Math.min(width > 800 ? 4000 : 1000, share));
  const range = x && { axis: axis.value, from: x[0], to: x[1], neighbours: 1 as const };
  return { points, smoothing: smoothing.value, ...range };
}

/** Loads the `tags` of `runs` and lays them out. */
export function useScene(tags: readonly string[], runs: readonly RunInfo[], view: View) {
  const { zoom, log, outliersIgnored } = view;
  const subject = JSON.stringify([tags, runs.map((run) => [run.name, run.version])]);
  const sources = useMemo(
    () =>
      runs.flatMap((run) =>
        tags
          .filter((tag) => run.scalars.includes(tag))
          .map((tag): Source => ({ key: JSON.stringify([run.name, tag]), run, tag })),
      ),
    [subject],
  );
  const query = queryFor(sources.length, view.width, zoom.x);
  const { loaded, error, loading } = useCurves(sources, query, view.visible && view.width > 0);
  const drawn = useMemo(
    () => toTraces(loaded, tags, runs.length, axis.value),
    [loaded, axis.value, dark.value, recolorings.value],
  );
  const smoothed = smoothing.value > 0;
  const { scene, fit } = useMemo(() => {
    const x = zoom.x ?? fitX(drawn.traces);
    const fit = fitY(drawn.traces, x, log);
    const chosen = zoom.y && (!log || zoom.y[0] > 0) ? zoom.y : undefined;
    const y = yScale(chosen ?? (outliersIgnored ? fit.withoutOutliers : fit.all), log, !chosen);
    const scene: Scene = { ...drawn, axis: axis.value, x, y, smoothed };
    return { scene, fit: chosen ? { ...fit, worstOutlier: undefined } : fit };
  }, [drawn, zoom.x, zoom.y, log, outliersIgnored, smoothed]);
  const missing = sources.length - loaded.length;
  return { scene, fit, curves: loaded.map(({ curve }) => curve), missing, error, loading };
}
