import { type Metric, SUMMARIES } from "../api/hparams";
import { t } from "../strings";
import { IconButton, Select } from "../widgets";
import { cellText } from "./columns";
import { asMetric, chosenMetrics, knownMetrics, metrics, sweep, target } from "./data";
import { competes, rankedRows } from "./selection";

const GOALS = ["min", "max"] as const;
const asOption = ({ name }: { name: string }) => ({ value: name, label: name });

/** Puts a metric first, which makes it the target; one that is on show keeps its settings. */
function aim(name: string, changes: Partial<Metric> = {}): void {
  const info = knownMetrics.value.find((known) => known.name === name);
  const metric = metrics.value.find((shown) => shown.name === name) ?? (info && asMetric(info));
  const others = metrics.value.filter((shown) => shown.name !== name);
  if (metric) chosenMetrics.value = [{ ...metric, ...changes }, ...others];
}

/** Chooses the target metric, and says which run is best at it. */
export function MetricBar() {
  const [metric, ...others] = metrics.value;
  if (!metric) return null;
  const { name } = metric;
  return (
    <div class="tab-bar">
      <Select
        label={t.hparams.target}
        value={name}
        options={knownMetrics.value.map(asOption)}
        onChange={aim}
      />
      <Select
        label={t.hparams.goal}
        hideLabel
        value={metric.goal}
        options={GOALS.map((value) => ({ value, label: t.hparams.goals[value] }))}
        onChange={(goal) => aim(name, { goal })}
      />
      {knownMetrics.value.some((known) => known.name === name && known.curve) && (
        <SummaryChoice metric={metric} />
      )}
      {others.map((other) => (
        <span key={other.name} class="badge hparams-metric">
          {other.name}
          <IconButton
            icon="close"
            label={t.hparams.remove(other.name)}
            onClick={() => {
              chosenMetrics.value = metrics.value.filter((shown) => shown !== other);
            }}
          />
        </span>
      ))}
      <Best />
    </div>
  );
}

function SummaryChoice({ metric }: { metric: Metric }) {
  return (
    <>
      <Select
        label={t.hparams.summary}
        hideLabel
        value={metric.summary}
        options={SUMMARIES.map((value) => ({ value, label: t.hparams.summaries[value] }))}
        onChange={(summary) => aim(metric.name, { summary })}
      />
      {metric.summary === "mean" && (
        <input
          type="number"
          min={1}
          aria-label={t.hparams.lastCount}
          value={metric.last}
          onChange={({ currentTarget }) =>
            aim(metric.name, { last: Math.max(1, Math.round(currentTarget.valueAsNumber) || 1) })
          }
        />
      )}
    </>
  );
}

function Best() {
  const [row, column] = [rankedRows.value[0], target.value];
  if (row === undefined || !column) return null;
  const run = sweep.value.runs[row] ?? "";
  return (
    <strong class="hparams-best">
      {competes(row, column) ? t.hparams.best(run, cellText(column, row)) : t.hparams.noBest}
    </strong>
  );
}
