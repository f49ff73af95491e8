import { getSummary } from "../../api/stepSummary";
import { useRequest } from "../../hooks";
import { t } from "../../strings";
import { FindingList, Notice } from "../../widgets";
import { chosenView, type StepsProps } from "../state";
import { StepTime, TopOperators, Verdict } from "./Headline";
import { LiveBars } from "./LiveBars";
import { Section } from "./parts";

const words = t.stepSummary;

export function SummaryView({ query, job, outline }: StepsProps) {
  const { data, error } = useRequest(
    (signal) => getSummary({ ...query, step: null }, signal),
    [query.job, query.rank, job.version],
  );
  if (error || !data) return <Notice error={!!error}>{error ?? t.steps.loading}</Notice>;
  const missing = outline.ranks.find(({ rank }) => rank === query.rank)?.missing ?? {};
  const findings = data.findings.map((finding) => {
    const { stepsView, rank, step } = finding.link;
    const here = stepsView === "summary" && !step && (!rank || Number(rank) === query.rank);
    return here ? { ...finding, link: {} } : finding;
  });
  const operatorTools = data.operators.length > 0 && (
    <>
      <span class="muted">{data.operators_per_step ? words.ofMeanStep : words.ofCapture}</span>
      <span class="time-spacer" />
      <button
        type="button"
        class="text-button"
        onClick={() => {
          chosenView.value = "operators";
        }}
      >
        {words.allOperators}
      </button>
    </>
  );
  return (
    <>
      <Verdict verdict={data.verdict} />
      {data.figures && <StepTime figures={data.figures} />}
      {missing.steps && missing.steps !== data.verdict.message && (
        <p class="time-absent">{missing.steps}</p>
      )}
      {data.figures && <LiveBars {...{ query, job }} title={words.barsTitle} />}
      <div class="time-columns">
        <Section title={t.findings.title}>
          {data.findings.length > 0 ? (
            <FindingList findings={findings} />
          ) : (
            <p class="muted">{words.noWarnings}</p>
          )}
        </Section>
        <Section title={words.topOperators} tools={operatorTools}>
          {data.operators.length > 0 ? (
            <TopOperators operators={data.operators} />
          ) : (
            <p class="muted">{missing.operators}</p>
          )}
        </Section>
      </div>
    </>
  );
}
