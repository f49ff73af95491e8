import { useMemo, useRef, useState } from "preact/hooks";
import type { Histograms } from "../../api/media";
import { useSize } from "../../hooks";
import { runColor } from "../../state/runs";
import { t } from "../../strings";
import { cellAfterKey, Probe } from "../../widgets/heatmap";
import { type Cursor, cursorAt, type Layout, layOut } from "./layout";
import { Readout } from "./Readout";
import { ignoreOutliers, mode, timeAxis } from "./settings";
import { Axes, Bands, Marks, Outlines, outline } from "./shapes";

export function HistogramChart({ run, data }: { run: string; data: Histograms }) {
  const ref = useRef<HTMLDivElement>(null);
  const size = useSize(ref);
  const [cursor, setCursor] = useState<Cursor | null>(null);
  const options = { mode: mode.value, axis: timeAxis.value, ignoreOutliers: ignoreOutliers.value };
  const layout = useMemo(
    () => layOut(data, size, options),
    [data, size, ...Object.values(options)],
  );
  const picture = useMemo(
    () => (
      <>
        <Axes layout={layout} />
        {layout.mode === "bands" ? (
          <Bands layout={layout} percents={data.percents} />
        ) : (
          <Outlines layout={layout} />
        )}
        <Marks layout={layout} />
      </>
    ),
    [layout, data],
  );

  const buckets = data.edges.length - 1;
  const histogram = cursor && layout.histograms[cursor.at];
  const point = histogram && layout.point(histogram, cursor.bucket);
  const onKey = (event: KeyboardEvent) => {
    const from = cursor ?? { at: layout.histograms.length - 1, bucket: buckets >> 1 };
    const next = cursorAfterKey(event, from, layout, buckets);
    if (next) setCursor(cursor ? next : from);
    return next !== null;
  };
  return (
    <div ref={ref} class="histogram-chart" style={{ color: runColor(run) }}>
      <Probe
        label={t.media.histograms.chart(run)}
        anchor={point ?? null}
        readout={histogram && <Readout data={data} histogram={histogram} bucket={cursor.bucket} />}
        onPoint={(x, y) => setCursor(cursorAt(layout, buckets, [x, y]))}
        onKey={onKey}
        onLeave={() => setCursor(null)}
      >
        {size.height > 0 && layout.histograms.length > 0 && (
          <svg width={size.width} height={size.height} aria-hidden="true">
            {picture}
            {histogram && point && (
              <g class="histogram-cursor">
                {layout.mode === "bands" ? (
                  <line x1={point[0]} x2={point[0]} y1={layout.box.top} y2={layout.box.bottom} />
                ) : (
                  <polyline points={outline(layout, histogram)} />
                )}
                <circle cx={point[0]} cy={point[1]} r={3} />
              </g>
            )}
          </svg>
        )}
      </Probe>
    </div>
  );
}

/** The keys move along the axes as they are drawn: time runs across the percentiles. */
function cursorAfterKey(event: KeyboardEvent, from: Cursor, layout: Layout, buckets: number) {
  const steps = layout.histograms.length;
  if (layout.mode === "bands") {
    const cell = cellAfterKey(event, { row: 0, column: from.at }, { rows: 1, columns: steps });
    return cell && { ...from, at: cell.column };
  }
  const start = { row: from.at, column: from.bucket };
  const cell = cellAfterKey(event, start, { rows: steps, columns: buckets });
  return cell && { at: cell.row, bucket: cell.column };
}
