import { useMemo } from "preact/hooks";
import { CardFindings } from "../metrics/CardFindings";
import { traceKey } from "../metrics/scalars/annotations";
import { LineChart } from "../metrics/scalars/chart/LineChart";
import { downloadPng } from "../metrics/scalars/chart/png";
import { Notes } from "../metrics/scalars/NoteLine";
import { notesOn } from "../metrics/scalars/notes";
import { layOut } from "../metrics/scalars/scene";
import {
  axis,
  chartSwitch,
  ignoreOutliers,
  logScale,
  smoothing,
} from "../metrics/scalars/settings";
import { toTraces } from "../metrics/scalars/traces";
import { useZoom } from "../metrics/scalars/useZoom";
import { paletteColor } from "../state/colors";
import { dark } from "../state/theme";
import { followLink } from "../state/url";
import { t } from "../strings";
import { Card, IconButton } from "../widgets";
import { type ChartData, report } from "./data";
import { chartId, findings } from "./links";

const COLORS = 10;
const charted = [...new Set(report.charts.flatMap((chart) => chart.runs))];

/** A run keeps its colour from chart to chart, unless another in the same chart has it. */
function colorSlots(runs: readonly string[]): number[] {
  const own = runs.map((run) => charted.indexOf(run) % COLORS);
  const free = Array.from({ length: COLORS }, (_, slot) => slot).filter((s) => !own.includes(s));
  return own.map((slot, place) => (own.indexOf(slot) === place ? slot : (free.shift() ?? slot)));
}

export function Chart({ chart, position }: { chart: ChartData; position: number }) {
  const s = t.scalars;
  const { tag, runs, holders } = chart;
  const id = chartId(position);
  const curves = report.curves[position] ?? [];
  const marked = findings.filter((finding) => finding.chart === position);
  const zoom = useZoom(id);
  const [log, toggleLog] = chartSwitch(`log.${id}`, logScale);
  const outliers = chartSwitch(`ignoreOutliers.${id}`, ignoreOutliers);
  const sources = curves.map((curve, place) => {
    const name = runs[place] ?? "";
    return { key: traceKey(name, tag), run: { name }, tag, curve };
  });
  const drawn = useMemo(() => {
    const slots = colorSlots(runs);
    const parts = sources.map((source, place) => {
      const { traces, rules } = toTraces([source], [tag], runs.length, axis.value);
      const color = paletteColor(slots[place] ?? 0);
      const painted = <T,>(items: T[]) => items.map((item) => ({ ...item, color }));
      return { traces: painted(traces), rules: painted(rules) };
    });
    return { traces: parts.flatMap((p) => p.traces), rules: parts.flatMap((p) => p.rules) };
  }, [axis.value, dark.value]);
  const { scene, fit } = useMemo(() => {
    const thresholds = chart.thresholds.map((threshold) => ({ ...threshold, tags: [tag] }));
    const view = { zoom, log, outliersIgnored: outliers[0], findings: marked, thresholds };
    return layOut(drawn, sources, view);
  }, [drawn, zoom.x, zoom.y, log, outliers[0], smoothing.value]);

  const notes = notesOn(curves, fit, outliers).map((note) =>
    note.hint === s.reducedHint ? { ...note, hint: t.report.reducedHint } : note,
  );
  if (holders > runs.length) {
    notes.push({ text: t.report.someRuns(runs.length, holders), hint: t.report.someRunsHint });
  }
  const savePng = () => downloadPng(scene, tag, s.caption(s.axes[axis.value], smoothing.value));
  const actions = (
    <>
      <IconButton icon="log" label={s.logScale} pressed={log} onClick={toggleLog} />
      <IconButton icon="image" label={s.downloadPng} onClick={savePng} />
    </>
  );
  return (
    <div id={id} class="report-chart" tabIndex={-1}>
      <Card id={id} title={tag} actions={actions} pinnable={false}>
        <div class="scalar-body">
          <div class="scalar-notes">
            <Notes notes={notes} />
            {(zoom.x || zoom.y) && (
              <IconButton icon="reset" label={s.resetZoom} onClick={zoom.reset} />
            )}
          </div>
          <LineChart title={tag} scene={scene} zoom={zoom} visible />
          <CardFindings
            id={id}
            findings={marked}
            withRuns={runs.length > 1}
            onPick={({ link }) => followLink(link)}
          />
        </div>
      </Card>
    </div>
  );
}
