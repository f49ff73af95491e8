import { useRef, useState } from "preact/hooks";
import type { Finding } from "../../api/findings";
import type { RunInfo } from "../../api/runs";
import { scalarsCsvUrl } from "../../api/scalars";
import { useSize, useVisible } from "../../hooks";
import { downloadUrl } from "../../lib/download";
import { findingsOn } from "../../state/findings";
import { thresholdsOn } from "../../state/rules";
import { runs as listed, selectedRuns } from "../../state/runs";
import { followLink } from "../../state/url";
import { t } from "../../strings";
import { Card, IconButton, Notice } from "../../widgets";
import { CardFindings } from "../CardFindings";
import { stepsAround } from "./annotations";
import { LineChart } from "./chart/LineChart";
import { downloadPng } from "./chart/png";
import { Notes } from "./NoteLine";
import { notesOn } from "./notes";
import { axis, chartSwitch, ignoreOutliers, logScale, smoothing } from "./settings";
import { TagPicker } from "./TagPicker";
import { ThresholdEditor } from "./ThresholdEditor";
import { useScene } from "./useScene";
import { useZoom, zoomKey } from "./useZoom";

const FEW_NAMES = 100;

interface Props {
  id: string;
  tags: readonly string[];
  /** Each holds at least one of the tags. */
  runs: readonly RunInfo[];
  onTags(tags: readonly string[]): void;
  /** A chart that the user put together: its tags can be removed, and so can it. */
  custom?: boolean;
}

export function ChartCard({ id, tags, runs, onTags, custom = false }: Props) {
  const s = t.scalars;
  const body = useRef<HTMLDivElement>(null);
  const visible = useVisible(body);
  const { width } = useSize(body);
  const [picking, setPicking] = useState(false);
  const zoom = useZoom(id);
  const [log, toggleLog] = chartSwitch(`log.${id}`, logScale);
  const outliers = chartSwitch(`ignoreOutliers.${id}`, ignoreOutliers);
  const [limiting, setLimiting] = useState(false);
  const [findings, thresholds] = [findingsOn(tags, runs), thresholdsOn(tags)];
  const view = { zoom, log, outliersIgnored: outliers[0], width, visible, findings, thresholds };
  const { scene, fit, curves, missing, undrawn, error, loading } = useScene(tags, runs, view);
  const notes = notesOn(curves, fit, outliers);
  if (undrawn > 0) notes.unshift({ text: s.undrawn(undrawn), hint: s.undrawnHint, alarm: true });
  const title = tags.join(", ");
  const empty = curves.length === 0;

  const saveCsv = () => {
    // Naming none means all, whose names might not fit an address.
    const all = runs.length > FEW_NAMES && selectedRuns.value.length === listed.value.length;
    const names = all ? [] : runs.map((run) => run.name);
    downloadUrl(scalarsCsvUrl(names, tags));
  };
  const savePng = () => {
    const facts = notes.map((note) => note.text).filter((text) => text !== s.hideOutliers);
    const caption = [s.caption(s.axes[axis.value], smoothing.value), ...facts].join(" · ");
    void downloadPng(scene, title, caption);
  };
  const pick = (chosen: readonly string[]) => {
    setPicking(false);
    onTags(chosen);
  };
  const zoomTo = (finding: Finding) => {
    const steps = stepsAround(finding, `zoom.step.scalars:${finding.tag}`);
    if (steps && axis.value === "step") zoom.to({ x: steps });
    else if (steps) followLink({ axis: "step", [zoomKey("step", id)]: steps.join(",") });
  };
  const actions = (
    <>
      <IconButton icon="log" label={s.logScale} pressed={log} onClick={toggleLog} />
      {custom ? (
        <IconButton icon="close" label={s.removeChart} onClick={() => onTags([])} />
      ) : (
        <IconButton
          icon="layers"
          label={s.combine}
          expanded={picking}
          onClick={() => setPicking(!picking)}
        />
      )}
      <IconButton icon="download" label={s.downloadCsv} disabled={empty} onClick={saveCsv} />
      <IconButton icon="image" label={s.downloadPng} disabled={empty} onClick={savePng} />
    </>
  );
  const problem = error && <Notice error>{error}</Notice>;
  return (
    <Card {...{ id, title, actions }} pinnable={!custom} wide={custom}>
      <div ref={body} class="scalar-body" aria-busy={loading}>
        {(picking || custom) && <TagPicker tags={tags} removable={custom} onChange={pick} />}
        <div class="scalar-notes">
          <Notes notes={error && !empty ? [{ text: error, hint: error, alarm: true }] : notes} />
          {loading && !empty && missing > 0 && s.linesToCome(missing)}
          {zoom.canUndo && (zoom.x || zoom.y) && (
            <IconButton icon="chevronLeft" label={s.undoZoom} onClick={zoom.undo} />
          )}
          {(zoom.x || zoom.y) && (
            <IconButton icon="reset" label={s.resetZoom} onClick={zoom.reset} />
          )}
          <IconButton
            icon="threshold"
            label={t.rules.thresholds}
            expanded={limiting}
            onClick={() => setLimiting(true)}
          />
        </div>
        {empty ? (
          problem || <Notice>{loading ? s.loading : s.noRuns}</Notice>
        ) : (
          <LineChart {...{ title, scene, zoom, visible }} />
        )}
        <CardFindings {...{ id, findings }} withRuns={runs.length > 1} onPick={zoomTo} />
        {limiting && <ThresholdEditor {...{ tags, runs }} onClose={() => setLimiting(false)} />}
      </div>
    </Card>
  );
}
