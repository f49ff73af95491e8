import type { ComponentChildren } from "preact";
import type { Ask, Verdict } from "../../api/advice";
import { useRequest } from "../../hooks/useRequest";
import { t } from "../../strings";
import { Notice } from "../../widgets";
import { sweep, target } from "../data";
import { rows } from "../selection";
import "./advice.css";

const SETTLE_MS = 350;

/** Ends only if the question still stands: a brush asks a new one at every move. */
function settled(signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), SETTLE_MS);
  });
}

interface Props<T> {
  ask: Ask<T>;
  children(answer: T, metric: string): ComponentChildren;
}

/** Asks about the target metric in the runs that pass the filters, and shows any refusal. */
export function Advised<T extends Verdict>({ ask, children }: Props<T>) {
  const [column, { runs }, shown] = [target.value, sweep.value, rows.value];
  const metric = column?.metric;
  // Only what the answer depends on, so that a run in progress doesn't keep interrupting.
  const question = JSON.stringify([
    metric,
    shown
      .map((row) => [runs[row], sweep.value.statuses[row], column?.values[row]])
      .filter(([, status]) => status !== "unfinished"),
  ]);
  const { data, error, loading } = useRequest(
    async (signal) => {
      if (!metric) return undefined;
      await settled(signal);
      const names = shown.map((row) => runs[row] ?? "");
      return { answer: await ask(metric, names, signal), name: metric.name };
    },
    [question],
  );
  if (!metric) return <Notice>{t.advice.noMetric}</Notice>;
  if (error || !data) return <Notice error={!!error}>{error ?? t.advice.working}</Notice>;
  const { answer, name } = data;
  return (
    <div class="advice" aria-busy={loading}>
      {answer.refusal ? (
        <Notice>{t.advice.refusals[answer.refusal](answer.runs, answer.needed)}</Notice>
      ) : (
        children(answer, name)
      )}
    </div>
  );
}
