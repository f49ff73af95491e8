import { useRef, useState } from "preact/hooks";
import type { RunInfo } from "../../api/runs";
import { scalarsCsvUrl } from "../../api/scalars";
import { useSize, useVisible } from "../../hooks";
import { downloadUrl } from "../../lib/download";
import { t } from "../../strings";
import { Card, IconButton, Notice } from "../../widgets";
import { LineChart } from "./chart/LineChart";
import { downloadPng } from "./chart/png";
import { type Note, notesOn } from "./notes";
import { axis, chartSwitch, ignoreOutliers, logScale, smoothing } from "./settings";
import { TagPicker } from "./TagPicker";
import { useScene } from "./useScene";
import { useZoom } from "./useZoom";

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
  const view = { zoom, log, outliersIgnored: outliers[0], width, visible };
  const { scene, fit, curves, missing, error, loading } = useScene(tags, runs, view);
  const notes = notesOn(curves, fit, outliers);
  const title = tags.join(", ");
  const empty = curves.length === 0;

  const saveCsv = () => {
    const names = runs.map((run) => run.name);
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
        </div>
        {empty ? (
          problem || <Notice>{loading ? s.loading : s.noRuns}</Notice>
        ) : (
          <LineChart {...{ title, scene, zoom, visible }} />
        )}
      </div>
    </Card>
  );
}

function Notes({ notes }: { notes: Note[] }) {
  return (
    <p>
      {notes.map(({ text, hint, alarm, onClick }, index) =>
        onClick ? (
          <button key={index} type="button" title={hint} onClick={onClick}>
            {text}
          </button>
        ) : (
          <span key={index} title={hint} class={alarm ? "chart-alarm" : undefined}>
            {text}
          </span>
        ),
      )}
    </p>
  );
}
