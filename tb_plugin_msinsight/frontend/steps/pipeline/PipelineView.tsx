import { getInputPipeline, type InputStage } from "../../api/stepSummary";
import { useRequest } from "../../hooks";
import { formatInteger, formatMicroseconds, formatPercent } from "../../lib/format";
import { t } from "../../strings";
import { type Column, Notice } from "../../widgets";
import type { StepsProps } from "../state";
import { LiveBars } from "../summary/LiveBars";
import { Figures, Meter, Section, ViewFindings } from "../summary/parts";
import { numberColumn, SortedTable, textColumn } from "../summary/SortedTable";

const words = t.stepPipeline;

export function PipelineView({ query, job, outline }: StepsProps) {
  const { data, error } = useRequest(
    (signal) => getInputPipeline(query, signal),
    [query.job, query.rank, query.step, job.version],
  );
  if (error || !data) return <Notice error={!!error}>{error ?? t.steps.loading}</Notice>;
  const { stages, wait } = data;
  const lack = outline.ranks.find(({ rank }) => rank === query.rank)?.missing.pipeline;
  if (!wait && stages.length === 0) return <Notice>{lack ?? words.none}</Notice>;
  return (
    <>
      <ViewFindings findings={data.findings} />
      {wait && (
        <>
          <Figures
            figures={[
              {
                label: wait.step === null ? words.meanWait : words.stepWait(wait.step),
                value: formatMicroseconds(wait.mean_us),
              },
              { label: words.share, value: formatPercent(wait.share) },
              wait.step === null && {
                label: words.longestWait,
                value: formatMicroseconds(wait.longest_us),
              },
              data.single_process_loader && { label: words.loader, value: words.singleProcess },
            ]}
          />
          <LiveBars {...{ query, job }} title={words.barsTitle} only="data_us" />
        </>
      )}
      {stages.length > 0 ? <Stages stages={stages} /> : lack && <p class="time-absent">{lack}</p>}
    </>
  );
}

function Stages({ stages }: { stages: readonly InputStage[] }) {
  const has = (key: keyof InputStage) => stages.some((row) => row[key] !== null && row[key] !== "");
  const slowest = Math.max(...stages.map((row) => row.mean_us ?? 0));
  const meter = (
    key: "mean_us" | "queue_fill",
    title: string,
    whole: number,
    format: (value: number) => string,
  ): Column<InputStage> | false =>
    has(key) && {
      key,
      title,
      width: "minmax(180px, 1fr)",
      render({ [key]: value }) {
        const mark = key === "mean_us" ? "data_us" : "compute_us";
        if (value === null) return "–";
        return <Meter shares={{ [mark]: value / whole }}>{format(value)}</Meter>;
      },
      sortValue: (row) => row[key],
    };
  const columns: (Column<InputStage> | false)[] = [
    textColumn(words.name, (row) => row.name),
    has("stage") && textColumn(words.stage, (row) => row.stage),
    has("calls") && numberColumn(words.calls, (row) => row.calls, formatInteger),
    meter("mean_us", words.mean, slowest, formatMicroseconds),
    meter("queue_fill", words.fill, 1, formatPercent),
    has("detail") && textColumn(words.detail, (row) => row.detail),
  ];
  return (
    <Section title={words.stages}>
      <SortedTable label={words.stages} columns={columns} rows={stages} />
      {has("queue_fill") && <p class="time-hint">{words.fillHint}</p>}
    </Section>
  );
}
