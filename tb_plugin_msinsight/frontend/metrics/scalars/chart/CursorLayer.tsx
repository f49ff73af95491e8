import uPlot from "uplot";
import { formatDuration, formatInteger, formatNumber, formatTime } from "../../../lib/format";
import { t } from "../../../strings";
import { Tooltip } from "../../../widgets";
import { cursor, type Reading, readingsAt } from "./cursor";
import { flagsAt } from "./flags";
import { TraceName } from "./Legend";
import { placeOf, type Scene, within } from "./model";

const TOOLTIP_ROWS = 12;
const TOOLTIP_FLAGS = 3;
/** The tooltip sits below a chart, so as not to hide it, unless the chart is this tall. */
const TALL = 450;

/** The shared cursor on one chart. Moving it renders this and the legend, not the canvas. */
export function CursorLayer({ plot, scene, id }: { plot: uPlot; scene: Scene; id: string }) {
  const at = cursor.value;
  if (!at || !within(at.x, scene.x)) return null;
  // Measuring elements here would lay the page out once more for each chart that shows the cursor.
  const css = (pixels: number) => pixels / uPlot.pxRatio;
  const [width, height] = [css(plot.bbox.width), css(plot.bbox.height)];
  const left = (x: number) => ((x - scene.x[0]) / (scene.x[1] - scene.x[0])) * width;
  const unit = ({ point }: Reading) => placeOf(point.smoothed, scene.y);
  const pointer = at.owner === id ? at.pointer : undefined;
  const distance = (reading: Reading) =>
    Math.abs(left(reading.point.x) - left(at.x)) +
    Math.abs(unit(reading) - (pointer?.unit ?? 1)) * height;
  const readings = readingsAt(scene, at.x)
    .map((reading) => ({ ...reading, away: distance(reading) }))
    .sort((a, b) => a.away - b.away);
  const shown = readings.slice(0, TOOLTIP_ROWS);
  const box = at.owner === id ? (pointer?.area ?? plot.over.getBoundingClientRect()) : undefined;
  return (
    <>
      <div
        class="chart-cursor"
        style={{ left: css(plot.bbox.left), top: css(plot.bbox.top), width, height }}
      >
        <div class="chart-cursor-line" style={{ left: left(at.x) }} />
        {shown
          .filter(({ point }) => within(point.x, scene.x) && Number.isFinite(point.value))
          .map((reading, index) => (
            <div
              key={index}
              class="chart-cursor-dot"
              style={{
                left: left(reading.point.x),
                top: (1 - unit(reading)) * height,
                background: reading.trace.color,
              }}
            />
          ))}
      </div>
      {box && shown.length > 0 && (
        <Tooltip
          x={pointer?.clientX ?? box.left + left(at.x)}
          y={(height > TALL && pointer?.clientY) || box.bottom + 10}
        >
          <Readings readings={shown} smoothed={scene.smoothed} />
          {readings.length > shown.length && (
            <div class="muted">{t.scalars.more(readings.length - shown.length)}</div>
          )}
          {flagsAt(scene, at.x, width)
            .slice(0, TOOLTIP_FLAGS)
            .map(({ severity, message, trace }, index) => (
              <p key={index} class={`chart-flag finding-${severity}`}>
                {scene.traces.length > 1 && <bdi class="muted">{trace.label}: </bdi>}
                {message}
              </p>
            ))}
        </Tooltip>
      )}
    </>
  );
}

/** What a screen reader says as the keyboard moves the cursor. */
export function SpokenCursor({ scene, id }: { scene: Scene; id: string }) {
  const at = cursor.value;
  const readings = at?.owner === id && !at.pointer ? readingsAt(scene, at.x) : [];
  const spoken = readings
    .slice(0, TOOLTIP_ROWS)
    .map(({ trace, point }) =>
      t.scalars.reading(trace.label, formatInteger(point.step), formatNumber(point.value)),
    );
  return (
    <div class="visually-hidden" aria-live="polite">
      {spoken.join("; ")}
    </div>
  );
}

/** Highest first, as the lines lie. The first of `readings` is the one pointed at. */
function Readings({ readings, smoothed }: { readings: Reading[]; smoothed: boolean }) {
  const { columns } = t.scalars;
  const rank = ({ point }: Reading) => (Number.isNaN(point.smoothed) ? Infinity : point.smoothed);
  const row = (reading: Reading, index: number) => {
    const { trace, point, replaced } = reading;
    const pointedAt = readings.length > 1 && reading === readings[0];
    return (
      <tr key={index} class={`${pointedAt ? "chart-pointed" : ""} ${replaced ? "muted" : ""}`}>
        <td>
          <TraceName trace={trace} />
          {replaced && <span class="badge">{t.scalars.replaced}</span>}
        </td>
        <td>{formatInteger(point.step)}</td>
        <td class={Number.isFinite(point.value) ? "" : "chart-alarm"}>
          {formatNumber(point.value, 6)}
        </td>
        {smoothed && <td>{!replaced && formatNumber(point.smoothed, 6)}</td>}
        <td>{formatTime(point.wallTime)}</td>
        <td>+{formatDuration(point.elapsed)}</td>
      </tr>
    );
  };
  return (
    <table class="chart-readings">
      <thead>
        <tr>
          <th>{columns.run}</th>
          <th>{columns.step}</th>
          <th>{columns.value}</th>
          {smoothed && <th>{columns.smoothed}</th>}
          <th>{columns.time}</th>
        </tr>
      </thead>
      <tbody>{readings.toSorted((a, b) => rank(b) - rank(a) || 0).map(row)}</tbody>
    </table>
  );
}
