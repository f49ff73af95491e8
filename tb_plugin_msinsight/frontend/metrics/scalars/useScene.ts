import { useMemo } from "preact/hooks";
import type { RunInfo } from "../../api/runs";
import type { CurveQuery } from "../../api/scalars";
import { recolorings } from "../../state/colors";
import { dark } from "../../state/theme";
import { traceKey } from "./annotations";
import type { Range } from "./chart/model";
import { type Look, layOut } from "./scene";
import { axis, smoothing } from "./settings";
import { toTraces } from "./traces";
import { type Source, useCurves } from "./useCurves";

interface View extends Look {
  width: number;
  visible: boolean;
}

/** The points of all a chart's lines together, beyond which each gets fewer. */
const CHART_POINTS = 32_000;
const LEAST_POINTS = 40;
/** More would stall the page, and could not be told apart. */
const MOST_LINES = 1000;

function queryFor(lines: number, width: number, x: Range | undefined): CurveQuery {
  const share = CHART_POINTS / 2 ** Math.ceil(Math.log2(Math.max(lines, 1)));
  const points = Math.max(LEAST_POINTS, Math.min(width > 800 ? 4000 : 1000, share));
  const range = x && { axis: axis.value, from: x[0], to: x[1], neighbours: 1 as const };
  return { points, smoothing: smoothing.value, ...range };
}

/** Loads the `tags` of `runs` and lays them out. */
export function useScene(tags: readonly string[], runs: readonly RunInfo[], view: View) {
  const { zoom, log, outliersIgnored, findings = [], thresholds = [] } = view;
  const subject = JSON.stringify([tags, runs.map((run) => [run.name, run.version])]);
  const { sources, lineCount } = useMemo(() => {
    const all = runs.flatMap((run) =>
      tags
        .filter((tag) => run.scalars.includes(tag))
        .map((tag): Source => ({ key: traceKey(run.name, tag), run, tag })),
    );
    return { sources: all.slice(0, MOST_LINES), lineCount: all.length };
  }, [subject]);
  const query = queryFor(sources.length, view.width, zoom.x);
  const { loaded, error, loading } = useCurves(sources, query, view.visible && view.width > 0);
  const drawn = useMemo(
    () => toTraces(loaded, tags, runs.length, axis.value),
    [loaded, axis.value, dark.value, recolorings.value],
  );
  const smoothed = smoothing.value > 0;
  const annotated = JSON.stringify([findings, thresholds]);
  const { scene, fit } = useMemo(
    () => layOut(drawn, sources, view),
    [drawn, zoom.x, zoom.y, log, outliersIgnored, smoothed, annotated],
  );
  const missing = sources.length - loaded.length;
  const curves = loaded.map(({ curve }) => curve);
  return { scene, fit, curves, missing, undrawn: lineCount - sources.length, error, loading };
}
