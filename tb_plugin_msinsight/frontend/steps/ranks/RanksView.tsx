import { batch } from "@preact/signals";
import { getRankGrid, getRanks, type Ranks } from "../../api/stepSummary";
import { useRequest } from "../../hooks";
import { stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Notice, Select } from "../../widgets";
import { chosenRank, chosenStep, type StepsProps } from "../state";
import { Key, Section, ViewFindings } from "../summary/parts";
import { RankHeat } from "./RankHeat";
import { RankLoads } from "./RankLoads";
import { RankTable } from "./RankTable";

const words = t.stepRanks;
const names = t.stepSummary.measures;
const chosenMeasure = urlSignal("ranksMeasure", "", stringCodec);

export function RanksView({ query, job, outline }: StepsProps) {
  const { data, error } = useRequest(
    (signal) => getRanks(query, signal),
    [query.job, query.step, job.version],
  );
  if (error || !data) return <Notice error={!!error}>{error ?? t.steps.loading}</Notice>;
  const { ranks, world_size } = data;
  const missing = outline.ranks.find(({ rank }) => rank === query.rank)?.missing;
  if (data.measures.length === 0) return <Notice>{missing?.steps}</Notice>;
  const alone = ranks.length === 1;
  const waits = (["wait_us", "transfer_us"] as const).filter((key) =>
    ranks.some((row) => key in row.times),
  );
  const measures = [...new Set([...waits, ...data.measures])];
  const hints = [
    !alone && waits.length > 0 && words.waitHint,
    data.waits_inferred && words.waitsInferred,
    !alone && waits.length === 0 && missing?.communication,
  ].filter(Boolean);
  const remarks = [
    alone ? words.alone : !ranks.some((row) => row.straggler) && words.noStraggler,
    world_size !== null && world_size > ranks.length && words.some(ranks.length, world_size),
    new Set(ranks.map((row) => row.stage)).size > 1 && words.stagesHint,
    data.stages_inferred && words.stagesInferred,
  ].filter(Boolean);
  const title = words.tableTitle(query.step);
  const keys = waits.map((key) => <Key key={key} mark={key} children={names[key]} />);
  return (
    <>
      <ViewFindings findings={data.findings} />
      {remarks.length > 0 && <p class="time-absent">{remarks.join(" ")}</p>}
      <Section title={title} tools={<span class="time-legend">{keys}</span>}>
        <RankTable
          label={title}
          {...{ ranks, measures }}
          chosen={query.rank}
          onChoose={(rank) => {
            chosenRank.value = rank;
          }}
        />
        <p class="time-hint">{hints.join(" ")}</p>
      </Section>
      <Heat {...{ query, job }} ranks={data} />
      <RankLoads {...{ query, job }} />
    </>
  );
}

function Heat({ query, job, ranks }: Pick<StepsProps, "query" | "job"> & { ranks: Ranks }) {
  const { measures } = ranks;
  const measure = measures.find((key) => key === chosenMeasure.value) ?? ranks.telling;
  const { data, error } = useRequest(
    (signal) => getRankGrid(query.job, measure, signal),
    [query.job, measure, job.version],
  );
  const choice = (
    <Select
      label={words.measure}
      value={measure}
      options={measures.map((value) => ({ value, label: names[value] }))}
      onChange={(value) => {
        chosenMeasure.value = value;
      }}
    />
  );
  return (
    <Section title={words.heatTitle} tools={choice}>
      {error || !data ? (
        <Notice error={!!error}>{error ?? t.steps.loading}</Notice>
      ) : (
        <RankHeat
          grid={data}
          stragglers={ranks.ranks.filter((row) => row.straggler).map((row) => row.rank)}
          chosen={query}
          onPick={(rank, step) =>
            batch(() => {
              chosenRank.value = rank;
              chosenStep.value = step;
            })
          }
        />
      )}
    </Section>
  );
}
