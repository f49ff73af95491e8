import { getComparison } from "../../api/stepOperators";
import { getJob } from "../../api/steps";
import { useRequest } from "../../hooks";
import { booleanCodec, stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Checkbox, Notice, Select } from "../../widgets";
import { Notes } from "../operators/Controls";
import type { StepsProps } from "../state";
import { Changes } from "./Changes";
import "./compare.css";

const words = t.stepCompare;
const measures: Record<string, string> = t.stepSummary.measures;
const chosenBase = urlSignal("stepsBase", "", stringCodec);
/** A rank, or "all" for their mean. Empty for the rank that suits the one on show. */
const chosenBaseRank = urlSignal("stepsBaseRank", "", stringCodec);
const meanOfJob = urlSignal("stepsMean", false, booleanCodec);

export function CompareView({ query, job, outline, jobs }: StepsProps) {
  const others = query.step === null ? jobs.filter(({ id }) => id !== job.id) : [];
  const base =
    jobs.find(({ id }) => id === chosenBase.value) ??
    others.find(({ format }) => format === job.format) ??
    (outline.ranks.length > 1 ? job : (others[0] ?? job));
  const listing = useRequest(
    async (signal) => ({ id: base.id, ...(await getJob(base.id, signal)) }),
    [base.id, base.version],
  );
  const ranks = listing.data?.id === base.id ? listing.data.ranks.map(({ rank }) => rank) : [];
  const itself = base.id === job.id && query.step === null;
  const suited = ranks.find((rank) => (rank === query.rank) !== itself) ?? ranks[0];
  const chosen = ranks.find((rank) => String(rank) === chosenBaseRank.value) ?? suited;
  const canAverage = outline.ranks.length > 1 && query.step === null;
  const asked = {
    ...query,
    rank: canAverage && meanOfJob.value ? null : query.rank,
    base: base.id,
    base_rank: chosenBaseRank.value === "all" && ranks.length > 1 ? null : (chosen ?? null),
  };
  const { data, error } = useRequest(
    async (signal) => (ranks.length ? getComparison(asked, signal) : undefined),
    [JSON.stringify(asked), ranks.length, job.version, base.version],
  );
  if (itself && jobs.length === 1 && !canAverage) return <Notice>{words.alone}</Notice>;
  const problem = listing.error ?? error;
  const parts = [...(data?.step ? [data.step] : []), ...(data?.parts ?? [])];
  return (
    <>
      <div class="tab-bar inner-bar operators-bar">
        <Select
          label={words.baseline}
          value={base.id}
          options={jobs.map(({ id, name, format }) => ({
            value: id,
            label: `${name} · ${format}`,
          }))}
          onChange={(id) => {
            chosenBase.value = id;
          }}
        />
        {ranks.length > 1 && (
          <Select
            label={words.baselineRank}
            value={String(asked.base_rank ?? "all")}
            options={[
              { value: "all", label: words.allRanks },
              ...ranks.map(String).map((value) => ({ value, label: value })),
            ]}
            onChange={(value) => {
              chosenBaseRank.value = value;
            }}
          />
        )}
        {canAverage && (
          <Checkbox
            label={words.meanOfJob}
            checked={meanOfJob.value}
            onChange={(checked) => {
              meanOfJob.value = checked;
            }}
          />
        )}
      </div>
      {problem || !data ? (
        <Notice error={!!problem}>{problem ?? t.steps.loading}</Notice>
      ) : (
        <>
          <p class="step-compare-verdict">{data.verdict}</p>
          <Notes notes={[itself && asked.rank === asked.base_rank && words.same, ...data.notes]} />
          <Changes
            title={words.parts}
            rows={parts.map((row) => ({
              ...row,
              name: measures[row.name] ?? row.name,
            }))}
          />
          <Changes title={words.operators(data.per_step)} rows={data.operators} />
        </>
      )}
    </>
  );
}
