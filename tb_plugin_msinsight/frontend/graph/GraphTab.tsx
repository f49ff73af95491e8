import { useMemo } from "preact/hooks";
import { type GraphQuery, getGraphNames, getOutline } from "../api/graph";
import { getPipelineRuns } from "../api/pipeline";
import type { RunInfo } from "../api/runs";
import { useRequest } from "../hooks";
import { runs } from "../state/runs";
import { stringCodec, urlSignal } from "../state/url";
import { t } from "../strings";
import { ErrorBoundary, Notice, Segmented } from "../widgets";
import { PANELS } from "./panels";
import { Picture } from "./picture";
import { PipelineOnly } from "./pipeline/PipelineOnly";
import {
  chosenGraph,
  type GraphProps,
  holdsGraph,
  pipelineRuns,
  runsWithGraphs,
  shownRun,
  stored,
} from "./state";
import { Toolbar } from "./Toolbar";
import "./graph.css";

const panelId = urlSignal("panel", "details", stringCodec);

export function GraphTab() {
  const run = shownRun.value;
  const looking = usePipelineRuns();
  if (run && holdsGraph(run)) return <RunGraphs key={run.name} run={run} />;
  if (run) return <PipelineOnly run={run.name} />;
  if (looking) return <Notice>{t.graph.loading}</Notice>;
  return <Notice>{runsWithGraphs.value.length ? t.graph.noneSelected : t.graph.none}</Notice>;
}

/** Keeps `pipelineRuns` current for the runs without a graph; true until it first is. */
function usePipelineRuns(): boolean {
  const unsure = runs.value.filter((run) => !holdsGraph(run) && run.kinds.includes("hparams"));
  const { data, error } = useRequest(
    async (signal) => {
      pipelineRuns.value = new Set(unsure.length ? await getPipelineRuns(signal) : []);
      return true;
    },
    [JSON.stringify(unsure.map((run) => [run.name, run.version]))],
  );
  return !data && !error;
}

function RunGraphs({ run }: { run: RunInfo }) {
  const names = useRequest((signal) => getGraphNames(run.name, signal), [run.version]);
  const graphs = names.data ?? [];
  const graph = graphs.includes(chosenGraph.value) ? chosenGraph.value : graphs.at(-1);
  const query = useMemo<GraphQuery | undefined>(
    () =>
      graph === undefined ? undefined : { run: run.name, graph, stored: stored.value ? 1 : 0 },
    [graph, stored.value],
  );
  // Asked again as the run grows, since a model file can be replaced; the view stays as it is
  // unless the answer differs.
  const reply = useRequest(
    async (signal) => query && { query, outline: await getOutline(query, signal) },
    [query, run.version],
  );
  const identity = JSON.stringify(reply.data);
  const loaded = useMemo(() => reply.data, [identity]);
  const shown = loaded?.query === query ? loaded : undefined;
  const error = names.error ?? reply.error;
  return (
    <div class="graph">
      <Toolbar run={run.name} graphs={graphs} graph={graph ?? ""} outline={shown?.outline} />
      {shown?.outline.notes.map((note) => (
        <p key={note} class="graph-note">
          {note}
        </p>
      ))}
      {shown && <Body key={identity} {...shown} />}
      {!shown && <Notice error={error !== undefined}>{error ?? t.graph.loading}</Notice>}
    </div>
  );
}

function Body(props: GraphProps) {
  const panel = PANELS.find(({ id }) => id === panelId.value) ?? PANELS[0];
  return (
    <div class="graph-body">
      <ErrorBoundary name={t.graph.title}>
        <Picture {...props} />
      </ErrorBoundary>
      {panel && (
        <aside class={panel.wide ? "graph-panel graph-panel-wide" : "graph-panel"}>
          <Segmented
            label={t.graph.panel}
            hideLabel
            value={panel.id}
            options={PANELS.map(({ id, title }) => ({ value: id, label: title }))}
            onChange={(id) => {
              panelId.value = id;
            }}
          />
          <ErrorBoundary key={panel.id} name={panel.title}>
            <panel.View {...props} />
          </ErrorBoundary>
        </aside>
      )}
    </div>
  );
}
