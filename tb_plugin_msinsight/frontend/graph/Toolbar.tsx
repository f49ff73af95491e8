import type { Outline } from "../api/graph";
import { GraphChoice } from "../precision/GraphChoice";
import { t } from "../strings";
import { Checkbox, Select } from "../widgets";
import { COLORINGS, coloring, showAsStored, showGraph, shownRuns, stored } from "./state";

interface Props {
  run: string;
  graphs: readonly string[];
  graph: string;
  outline: Outline | undefined;
}

const asOption = (name: string) => ({ value: name, label: name });

export function Toolbar({ run, graphs, graph, outline }: Props) {
  const runs = shownRuns.value.map(({ name }) => asOption(name));
  return (
    <div class="graph-toolbar">
      {runs.length > 1 && (
        <Select label={t.graph.run} value={run} options={runs} onChange={showGraph} />
      )}
      {graphs.length > 1 && (
        <Select
          label={t.graph.graph}
          value={graph}
          options={graphs.map(asOption)}
          onChange={(name) => showGraph(run, name)}
        />
      )}
      <Select
        label={t.graph.colorBy}
        value={coloring.value}
        options={COLORINGS.map((value) => ({ value, label: t.graph.colorings[value] }))}
        onChange={(value) => {
          coloring.value = value;
        }}
      />
      {coloring.value === "divergence" && <GraphChoice run={run} />}
      <Checkbox label={t.graph.asStored} checked={stored.value} onChange={showAsStored} />
      {outline && <span class="graph-summary muted">{t.graph.summary(outline)}</span>}
    </div>
  );
}
