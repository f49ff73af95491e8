import { batch } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { type GraphQuery, getGraphNames } from "../../api/graph";
import { type Baseline, getComparison } from "../../api/graphCompare";
import type { RunInfo } from "../../api/runs";
import { useRequest } from "../../hooks";
import { runFilter, runFilterText, setSelected } from "../../state/runs";
import { stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Notice, Select } from "../../widgets";
import { type GraphProps, marking, runsWithGraphs, showGraph } from "../state";
import { COLORS, Differences } from "./Differences";
import "./compare.css";

const otherRun = urlSignal("compareRun", "", stringCodec);
/** Empty for that run's last graph. */
const otherGraph = urlSignal("compareGraph", "", stringCodec);

function compareWith(run: string, graph = ""): void {
  batch(() => {
    otherRun.value = run;
    otherGraph.value = graph;
  });
}

/** Only a selected run's graph can be on show, so the other run is selected first. */
function swap(query: GraphQuery, { other_run, other_graph }: Baseline): void {
  batch(() => {
    if (!runFilter.value.test(other_run)) runFilterText.value = "";
    setSelected(other_run, true);
    showGraph(other_run, other_graph);
    compareWith(query.run, query.graph);
  });
}

export function ComparePanel({ query }: GraphProps) {
  const runs = runsWithGraphs.value;
  const run = runs.find(({ name }) => name === otherRun.value);
  const options = runs.map(({ name }) => ({ value: name, label: name }));
  return (
    <div class="compare">
      <Select
        label={t.compare.run}
        value={run?.name ?? ""}
        options={[{ value: "", label: t.compare.choose }, ...options]}
        onChange={compareWith}
      />
      {run ? (
        <WithRun key={run.name} query={query} run={run} />
      ) : (
        <p class="muted">{t.compare.intro}</p>
      )}
    </div>
  );
}

function WithRun({ query, run }: { query: GraphQuery; run: RunInfo }) {
  const names = useRequest((signal) => getGraphNames(run.name, signal), [run.version]);
  if (!names.data) return <Notice error={!!names.error}>{names.error ?? t.compare.loading}</Notice>;
  const graphs = names.data.filter((name) => run.name !== query.run || name !== query.graph);
  const graph = graphs.includes(otherGraph.value) ? otherGraph.value : graphs.at(-1);
  if (graph === undefined) return <p class="muted">{t.compare.alone}</p>;
  const baseline = { other_run: run.name, other_graph: graph };
  return (
    <>
      <button
        type="button"
        class="text-button"
        title={t.compare.swapHint}
        onClick={() => swap(query, baseline)}
      >
        {t.compare.swap}
      </button>
      {names.data.length > 1 && (
        <div class="compare-wide">
          <Select
            label={t.compare.graph}
            value={graph}
            options={graphs.map((name) => ({ value: name, label: name }))}
            onChange={(name) => compareWith(run.name, name)}
          />
        </div>
      )}
      <Result key={graph} query={query} baseline={baseline} version={run.version} />
    </>
  );
}

function Result(props: { query: GraphQuery; baseline: Baseline; version: number }) {
  const { query, baseline, version } = props;
  const { data, error } = useRequest((s) => getComparison(query, baseline, s), [version]);
  const counts = data?.related ? data.counts : undefined;
  useEffect(() => {
    const channels = (Object.keys(COLORS) as (keyof typeof COLORS)[])
      .filter((name) => counts?.[name])
      .map((name) => ({ name, label: t.compare.marks[name], color: COLORS[name] }));
    if (!channels.length) return undefined;
    const own = { overlay: { name: "compare", params: baseline }, channels, fade: false };
    marking.value = own;
    return () => {
      if (marking.value === own) marking.value = undefined;
    };
  }, [JSON.stringify(counts)]);
  if (error || !data) return <Notice error={!!error}>{error ?? t.compare.loading}</Notice>;
  if (!data.related) return <p>{t.compare.unrelated(data.shared)}</p>;
  if (!data.causes.length) return <p>{t.compare.identical}</p>;
  const from = baseline.other_run === query.run ? baseline.other_graph : baseline.other_run;
  return <Differences comparison={data} from={from} />;
}
