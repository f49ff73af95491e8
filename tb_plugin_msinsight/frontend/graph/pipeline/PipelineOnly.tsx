import { t } from "../../strings";
import { Select } from "../../widgets";
import { showGraph, shownRuns } from "../state";
import { PipelinePanel } from "./PipelinePanel";

/** The whole tab, for a run that records its data pipeline but no graph. */
export function PipelineOnly({ run }: { run: string }) {
  const options = shownRuns.value.map(({ name }) => ({ value: name, label: name }));
  return (
    <div class="graph">
      {options.length > 1 && (
        <div class="graph-toolbar">
          <Select label={t.graph.run} value={run} options={options} onChange={showGraph} />
        </div>
      )}
      <div class="pipeline-alone">
        <p class="muted">{t.inspect.pipelineOnly}</p>
        <PipelinePanel key={run} />
      </div>
    </div>
  );
}
