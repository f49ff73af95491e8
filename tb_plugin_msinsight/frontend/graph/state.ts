/** What the picture and the panels beside it share. */
import { batch, computed, signal } from "@preact/signals";
import type { GraphQuery, Outline, OverlayQuery } from "../api/graph";
import { runs, selectedRuns } from "../state/runs";
import { booleanCodec, enumCodec, stringCodec, urlSignal } from "../state/url";

/** What the picture and each panel are given. They are made anew when the graph changes. */
export interface GraphProps {
  query: GraphQuery;
  outline: Outline;
}

export const holdsGraph = (run: { kinds: string[] }) => run.kinds.includes("graphs");

/** Any run's graph can be compared with; only a selected run's is shown. */
export const runsWithGraphs = computed(() => runs.value.filter(holdsGraph));
/** The names of the runs that record a data pipeline, which shows even without a graph. */
export const pipelineRuns = signal<ReadonlySet<string>>(new Set());
export const shownRuns = computed(() => [
  ...selectedRuns.value.filter(holdsGraph),
  ...selectedRuns.value.filter((run) => !holdsGraph(run) && pipelineRuns.value.has(run.name)),
]);

const chosenRun = urlSignal("graphRun", "", stringCodec);
/** Empty for the run's last graph. */
export const chosenGraph = urlSignal("graph", "", stringCodec);
export const stored = urlSignal("stored", false, booleanCodec);

export const shownRun = computed(
  () => shownRuns.value.find((run) => run.name === chosenRun.value) ?? shownRuns.value[0],
);

/** The id of the selected node or group; empty for none. */
export const selected = urlSignal("node", "", stringCodec);
/** The ids of the open groups with commas between them; `null` for those of the first picture. */
export const opened = urlSignal<string | null>("scopes", null, {
  encode: (value) => value || "-",
  decode: (text) => (text === "-" ? "" : text),
});

/** The picture opens the path to each new wish's item and centres it. */
export const wish = signal<{ id: string } | undefined>(undefined);

export function reveal(id: string): void {
  batch(() => {
    selected.value = id;
    wish.value = { id };
  });
}

export function showGraph(run: string, graph = ""): void {
  batch(() => {
    chosenRun.value = run;
    chosenGraph.value = graph;
    selected.value = "";
    opened.value = null;
    wish.value = undefined;
  });
}

/** A node keeps its id in the other drawing, so it stays selected; a group does not. */
export function showAsStored(value: boolean): void {
  batch(() => {
    stored.value = value;
    opened.value = null;
    if (selected.value.startsWith("n")) reveal(selected.value);
    else [selected.value, wish.value] = ["", undefined];
  });
}

/** Overlays of one channel, which tint items by their share. Another is one more line. */
export const HEAT_OVERLAYS = {
  parameters: { name: "parameters" },
  flops: { name: "flops" },
  time: { name: "time" },
} as const satisfies Record<string, OverlayQuery>;

export type Coloring = "type" | "dtype" | "divergence" | keyof typeof HEAT_OVERLAYS;
export const COLORINGS = [
  "type",
  "dtype",
  ...Object.keys(HEAT_OVERLAYS),
  "divergence",
] as Coloring[];
export const coloring = urlSignal<Coloring>("color", "type", enumCodec(COLORINGS));

/** The overlay of the coloring "divergence", once the dumps to compare are known. */
export const divergenceOverlay = signal<OverlayQuery | undefined>(undefined);

/** An overlay whose channels single items out, as a trace or a comparison does. */
export interface Marking {
  overlay: OverlayQuery;
  /** In order of precedence. An item with a sum in a channel is outlined in its colour. */
  channels: { name: string; label: string; color: string }[];
  /** Whether the other items fade. */
  fade: boolean;
}

/** Set by the panel on show, which clears it when it goes. */
export const marking = signal<Marking | undefined>(undefined);
