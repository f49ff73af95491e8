/** Loads the runs' hyperparameters and the chosen metrics, and keeps them fresh. */
import { computed, signal } from "@preact/signals";
import {
  getScores,
  getSweep,
  type Metric,
  type MetricInfo,
  SUMMARIES,
  type WireScores,
  type WireSweep,
} from "../api/hparams";
import { listing } from "../state/server";
import { jsonCodec, urlSignal } from "../state/url";
import { type Column, metricColumn, parameterColumn, type Sweep } from "./columns";

const DEFAULT_METRICS = 3;
const DEFAULT_LAST = 10;
const PAUSE_MS = 2000;

const wire = signal<WireSweep | undefined>(undefined);
const scores = signal<ReadonlyMap<string, WireScores>>(new Map());
export const loadError = signal<string | undefined>(undefined);

function isMetrics(value: unknown): value is readonly Metric[] {
  const isMetric = (metric: Partial<Metric> | null) =>
    typeof metric?.name === "string" &&
    (metric.goal === "min" || metric.goal === "max") &&
    SUMMARIES.some((summary) => summary === metric.summary) &&
    Number.isInteger(metric.last);
  return Array.isArray(value) && value.every(isMetric);
}

/** The user's metrics, the target first. Empty until they choose. */
export const chosenMetrics = urlSignal<readonly Metric[]>("metrics", [], jsonCodec(isMetrics));
export const knownMetrics = computed(() => wire.value?.metrics ?? []);

export function asMetric({ name, goal }: MetricInfo): Metric {
  return { name, goal, summary: "last", last: DEFAULT_LAST };
}

const metricsText = computed(() => {
  const known = new Set(knownMetrics.value.map(({ name }) => name));
  const chosen = chosenMetrics.value.filter(({ name }) => known.has(name));
  const defaults = knownMetrics.value.slice(0, DEFAULT_METRICS).map(asMetric);
  return JSON.stringify(chosen.length ? chosen : defaults);
});

/** The metrics on show, the target first. */
export const metrics = computed<readonly Metric[]>(() => JSON.parse(metricsText.value));

export const loaded = computed(() => wire.value !== undefined);

export const sweep = computed<Sweep>(() => ({
  runs: wire.value?.runs ?? [],
  statuses: wire.value?.statuses ?? [],
  parameters: wire.value?.parameters.map(parameterColumn) ?? [],
}));

const NO_SCORES: WireScores = { runs: [], values: [] };

export const metricColumns = computed(() =>
  metrics.value.map((metric) =>
    metricColumn(metric, sweep.value.runs, scores.value.get(JSON.stringify(metric)) ?? NO_SCORES),
  ),
);

/** The metric that ranks and colours the runs. */
export const target = computed(() => metricColumns.value[0]);

export const columns = computed<readonly Column[]>(() => [
  ...sweep.value.parameters,
  ...metricColumns.value,
]);

export const columnsByKey = computed(() => new Map(columns.value.map((c) => [c.key, c])));

async function load(abort: AbortSignal): Promise<void> {
  const fresh = await getSweep(abort);
  if (JSON.stringify(fresh) !== JSON.stringify(wire.peek())) wire.value = fresh;
  await loadScores(abort);
}

async function loadScores(abort: AbortSignal): Promise<void> {
  const asked = metrics.peek();
  const entries = await Promise.all(
    asked.map(async (metric) => [JSON.stringify(metric), await getScores(metric, abort)] as const),
  );
  const changed = JSON.stringify(entries) !== JSON.stringify([...scores.peek()]);
  if (changed && asked === metrics.peek()) scores.value = new Map(entries);
}

/** Follows the logs until the returned function is called, one load at a time. */
export function followSweep(): () => void {
  const controller = new AbortController();
  let [busy, stale] = [false, false];
  const report = (error: Error) => {
    if (!controller.signal.aborted) loadError.value = error.message;
  };
  const refresh = async () => {
    stale = true;
    if (busy) return;
    busy = true;
    while (stale && !controller.signal.aborted) {
      stale = false;
      await load(controller.signal).then(() => {
        loadError.value = undefined;
      }, report);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    busy = false;
  };
  const stops = [
    listing.subscribe(refresh),
    chosenMetrics.subscribe(() => loadScores(controller.signal).catch(report)),
  ];
  return () => {
    controller.abort();
    for (const stop of stops) stop();
  };
}
