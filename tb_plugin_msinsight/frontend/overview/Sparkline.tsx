import { toNumber } from "../api/client";
import type { RunInfo } from "../api/runs";
import { getCurve } from "../api/scalars";
import { useRequest } from "../hooks";
import { formatInteger, formatNumber } from "../lib/format";
import { runColor } from "../state/runs";
import { t } from "../strings";
import { type Point, sketch } from "./sketch";

const POINTS = 60;
const WIDTH = 140;
const HEIGHT = 26;
/** A row that only scrolls past asks for nothing. */
const SETTLE_MS = 120;

/** The last attempt, without what restarts replaced. */
async function loadPoints(run: string, tag: string, signal: AbortSignal): Promise<Point[]> {
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  signal.throwIfAborted();
  const { steps, values, lines } = await getCurve(run, tag, { points: POINTS }, signal);
  return steps
    .map((step, i) => ({ step, value: toNumber(values[i] ?? "NaN") }))
    .filter((_, i) => lines[i] === 0)
    .sort((a, b) => a.step - b.step);
}

/** A run's loss in small, with its last value. NaN and Inf are red marks. */
export function Sparkline({ run, tag }: { run: RunInfo; tag: string }) {
  const { data, error } = useRequest(
    (signal) => loadPoints(run.name, tag, signal),
    [run.name, tag, run.version],
  );
  const last = data?.at(-1);
  if (!data || !last) {
    return (
      <span class="muted" title={error}>
        {error}
      </span>
    );
  }
  const { line, marks } = sketch(data, WIDTH, HEIGHT);
  const lastText = formatNumber(last.value, 4);
  const firstBad = data.find(({ value }) => !Number.isFinite(value));
  const label =
    t.overview.sparkline(tag, lastText) +
    (firstBad ? t.overview.nonFiniteFrom(formatInteger(firstBad.step)) : "");
  return (
    <span class="sparkline" title={label}>
      <svg width={WIDTH} height={HEIGHT} role="img" aria-label={label}>
        <path d={line} stroke={runColor(run.name)} />
        {marks && <path class="sparkline-marks" d={marks} />}
      </svg>
      <span class={Number.isFinite(last.value) ? undefined : "sparkline-bad"}>{lastText}</span>
    </span>
  );
}
