import { getEntry, getVerdict, type Verdict } from "../../api/divergence";
import type { PrecisionQuery } from "../../api/precision";
import { useRequest } from "../../hooks";
import { t } from "../../strings";
import { Notice } from "../../widgets";
import { chosenEntry, type PrecisionProps, tolerance } from "../state";
import { EntryPanel } from "./EntryPanel";
import { ErrorChart } from "./ErrorChart";
import { Headline } from "./Headline";
import { ModuleTree } from "./ModuleTree";
import "./divergence.css";

export function DivergenceView({ query, version, sources }: PrecisionProps) {
  const { data, error, loading } = useRequest(
    async (signal) => ({ query, version, verdict: await getVerdict(query, signal) }),
    [JSON.stringify(query), version],
  );
  if (error) return <Failure message={error} />;
  if (data?.query.a !== query.a || data.query.b !== query.b) {
    return <Notice>{t.divergence.loading}</Notice>;
  }
  const { verdict } = data;
  const ranked = sources.dumps.some(
    ({ run, positions }) => run === query.b && positions.some(([, rank]) => rank > 0),
  );
  const [step, rank] = verdict.position ?? [];
  return (
    <div class="divergence" aria-busy={loading}>
      <Headline {...{ verdict, ranked }} query={data.query} />
      {step !== undefined && rank !== undefined && !verdict.unrelated && (
        <StepView
          key={`${step} ${rank}`}
          query={{ ...data.query, step, rank }}
          version={data.version}
          moment={t.divergence.moment(step, ranked ? rank : null)}
          verdict={verdict}
        />
      )}
    </div>
  );
}

function Failure({ message }: { message: string }) {
  const reset = () => {
    tolerance.value = "";
  };
  return (
    <Notice error>
      <div>
        <p>{message}</p>
        {tolerance.value && (
          <button type="button" class="text-button" onClick={reset}>
            {t.divergence.resetTolerance}
          </button>
        )}
      </div>
    </Notice>
  );
}

function StepView(props: {
  query: PrecisionQuery;
  version: string;
  moment: string;
  verdict: Verdict;
}) {
  const { query, version, moment } = props;
  const state = `${query.tolerance} ${version}`;
  const entry = useRequest(
    (s) => getEntry(query, chosenEntry.value, s),
    [state, chosenEntry.value],
  );
  const parted = props.verdict.first_divergence?.step;
  if (entry.error) return <Notice error>{entry.error}</Notice>;
  return (
    <>
      {parted !== undefined && parted < (query.step ?? 0) && (
        <p class="muted">{t.divergence.afterFirst(parted)}</p>
      )}
      <ErrorChart {...{ query, state, moment }} chosen={entry.data ?? undefined} />
      <div class="divergence-split">
        <ModuleTree {...{ query, state }} chosen={entry.data?.key ?? ""} />
        <EntryPanel entry={entry.data} query={query} />
      </div>
    </>
  );
}
