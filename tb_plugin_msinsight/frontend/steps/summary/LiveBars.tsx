import { useState } from "preact/hooks";
import { getBars, type Range } from "../../api/stepSummary";
import { useRequest } from "../../hooks";
import { t } from "../../strings";
import { Notice } from "../../widgets";
import { chosenStep, type StepsProps } from "../state";
import { StepBars } from "./StepBars";

interface Props extends Pick<StepsProps, "query" | "job"> {
  title: string;
  only?: "data_us";
}

/** The bars of the chosen rank, asked for again at each zoom. */
export function LiveBars({ query, job, title, only }: Props) {
  const [range, setRange] = useState<Range | null>(null);
  const { data, error } = useRequest(
    (signal) => getBars(query, range, only, signal),
    [query.job, query.rank, job.version, range],
  );
  if (error || !data) return <Notice error={!!error}>{error ?? t.steps.loading}</Notice>;
  return (
    <StepBars
      title={title}
      bars={data}
      chosen={query.step}
      onChoose={(step) => {
        chosenStep.value = step;
      }}
      onZoom={setRange}
    />
  );
}
