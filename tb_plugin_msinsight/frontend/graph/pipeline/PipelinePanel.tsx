import {
  type Arguments,
  getPipeline,
  type Operation,
  type Stage,
  type Value,
} from "../../api/pipeline";
import { useRequest } from "../../hooks";
import { formatNumber } from "../../lib/format";
import { t } from "../../strings";
import { Notice } from "../../widgets";
import { Facts } from "../details/Facts";
import { shownRun } from "../state";
import "./pipeline.css";

/** The data pipeline of the run on show, which need not hold a graph. */
export function PipelinePanel() {
  const { name = "", version } = shownRun.value ?? {};
  const { data, error } = useRequest((signal) => getPipeline(name, signal), [name, version]);
  if (error) return <Notice error>{error}</Notice>;
  if (!data) return <Notice>{t.inspect.loading}</Notice>;
  if (data.length === 0) return <Notice>{t.inspect.noPipeline}</Notice>;
  return (
    <section class="pipeline" aria-label={t.inspect.pipelineLabel}>
      <Flow stages={data} last={data.length - 1} />
    </section>
  );
}

/** The stages that lead to `last`, and that one. */
function Flow({ stages, last }: { stages: Stage[]; last: number }) {
  const stage = stages[last];
  if (!stage) return null;
  const { inputs } = stage;
  const flows = inputs.map((input) => <Flow key={input} stages={stages} last={input} />);
  return (
    <>
      {inputs.length === 1
        ? flows
        : flows.map((flow, place) => (
            <div key={flow.key} class="pipeline-branch">
              <p class="muted">{t.inspect.branch(place + 1, inputs.length, stage.name)}</p>
              {flow}
            </div>
          ))}
      {inputs.length > 0 && (
        <div class="pipeline-arrow" aria-hidden="true">
          ↓
        </div>
      )}
      <article class="pipeline-stage">
        <h3>{stage.name}</h3>
        <ArgumentList values={stage.arguments} />
        {stage.sampler && <Step operation={stage.sampler} badge={t.inspect.sampler} />}
        <Steps operations={stage.transforms} />
      </article>
    </>
  );
}

function Steps({ operations }: { operations: Operation[] }) {
  return (
    <>
      {operations.map((operation, place) => (
        <Step key={`${place} ${operation.name}`} operation={operation} />
      ))}
    </>
  );
}

function Step({ operation, badge }: { operation: Operation; badge?: string }) {
  return (
    <div class="pipeline-step">
      <h4>
        {operation.name} {badge && <span class="badge">{badge}</span>}
      </h4>
      <ArgumentList values={operation.arguments} />
      <Steps operations={operation.parts} />
    </div>
  );
}

function ArgumentList({ values }: { values: Arguments }) {
  const entries = Object.entries(values);
  const unset = entries.filter(([, value]) => value === null).map(([name]) => name);
  const given = entries.filter(([, value]) => value !== null);
  return (
    <>
      <Facts rows={given.map(([name, value]) => [name, spell(value)])} />
      {unset.length > 0 && <small class="muted">{t.inspect.unset(unset)}</small>}
    </>
  );
}

/** Much as Python would write it. Seven digits hide the noise of a widened float32. */
function spell(value: Value): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "string") return value;
  if (typeof value === "number") {
    return Number.isInteger(value) ? String(value) : formatNumber(value, 7);
  }
  if (Array.isArray(value)) return `[${value.map(spell).join(", ")}]`;
  const entries = Object.entries(value).map(([key, item]) => `${key}: ${spell(item)}`);
  return `{${entries.join(", ")}}`;
}
