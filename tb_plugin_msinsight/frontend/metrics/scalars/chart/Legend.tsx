import { formatNumber } from "../../../lib/format";
import { t } from "../../../strings";
import { cursor } from "./cursor";
import { nearestPoint, type Scene, type Trace, within } from "./model";

export const LEGEND_ENTRIES = 40;

export function TraceName({ trace }: { trace: Trace }) {
  return (
    <span class="run-label" title={trace.label}>
      <svg class="chart-sample" viewBox="0 0 20 4" aria-hidden="true">
        <path d="M0 2h20" stroke={trace.color} stroke-dasharray={trace.dash.join(" ")} />
      </svg>
      <span class="run-name">
        <bdi>{trace.label}</bdi>
      </span>
    </span>
  );
}

interface Props {
  scene: Scene;
  /** Whether to show the values at the cursor, where there is one, instead of the last. */
  live: boolean;
  onHighlight(key: string | undefined): void;
}

export function Legend({ scene, live, onHighlight }: Props) {
  const at = live ? cursor.value : null;
  const shownValue = (trace: Trace) =>
    at && within(at.x, scene.x) ? nearestPoint(trace.line, at.x)?.value : trace.lastValue;
  const hidden = scene.traces.length - LEGEND_ENTRIES;
  return (
    <ul class="chart-legend" aria-label={t.scalars.legend}>
      {scene.traces.slice(0, LEGEND_ENTRIES).map((trace) => {
        const value = shownValue(trace);
        return (
          <li
            key={trace.key}
            onPointerEnter={() => onHighlight(trace.key)}
            onPointerLeave={() => onHighlight(undefined)}
          >
            <TraceName trace={trace} />
            <span class={`chart-value ${Number.isFinite(value ?? 0) ? "" : "chart-alarm"}`}>
              {value !== undefined && formatNumber(value, 4)}
            </span>
          </li>
        );
      })}
      {hidden > 0 && <li class="muted">{t.scalars.more(hidden)}</li>}
    </ul>
  );
}
