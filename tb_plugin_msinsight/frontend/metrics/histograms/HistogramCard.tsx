import type { Signal } from "@preact/signals";
import type { Finding } from "../../api/findings";
import { getHistograms, type HistogramQuery, type Histograms } from "../../api/media";
import type { RunInfo } from "../../api/runs";
import { formatInteger } from "../../lib/format";
import { findingsOn } from "../../state/findings";
import { numberCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { IconButton, Notice, SeverityBadge } from "../../widgets";
import { CardFindings } from "../CardFindings";
import { useShownRequest } from "../media/OnScreen";
import { type CardProps, MediaCard, RunPanel, Waiting } from "../media/panels";
import { HistogramChart } from "./HistogramChart";
import { hasNonFinite } from "./layout";
import { ignoreOutliers, ModeChoice, mode } from "./settings";

const STEPS_DRAWN = { ridges: 60, overlay: 60, bands: 200 };

export function HistogramCard({ tag, runs }: CardProps) {
  const words = t.media.histograms;
  const from = urlSignal<number | null>(`histograms.from:${tag}`, null, numberCodec());
  const to = urlSignal<number | null>(`histograms.to:${tag}`, null, numberCodec());
  const showAll = () => {
    from.value = null;
    to.value = null;
  };
  const findings = findingsOn([tag], runs);
  const showFrom = ({ step }: Finding) => {
    from.value = step;
    to.value = null;
  };
  const badge = <SeverityBadge findings={findings} />;
  return (
    <MediaCard kind="histograms" tag={tag} wide={runs.length > 1} actions={badge}>
      <div class="run-panels">
        {runs.map((run) => (
          <RunPanel key={run.name} run={run.name}>
            <RunHistograms run={run} tag={tag} from={from.value} to={to.value} />
          </RunPanel>
        ))}
      </div>
      <div class="media-row histogram-controls">
        <span class="muted">{words.steps}</span>
        <StepBox label={words.from} placeholder={words.first} step={from} />
        <StepBox label={words.to} placeholder={words.last} step={to} />
        {(from.value ?? to.value) !== null && (
          <IconButton icon="reset" label={words.allSteps} onClick={showAll} />
        )}
        <ModeChoice hideLabel />
      </div>
      <CardFindings
        id={`histograms:${tag}`}
        findings={findings}
        withRuns={runs.length > 1}
        onPick={showFrom}
      />
    </MediaCard>
  );
}

function StepBox(props: { label: string; placeholder: string; step: Signal<number | null> }) {
  return (
    <input
      // Left to itself between changes, so that a live update cannot undo what is being typed.
      defaultValue={props.step.value ?? ""}
      ref={(input) => {
        if (input && document.activeElement !== input) input.value = `${props.step.peek() ?? ""}`;
      }}
      type="number"
      aria-label={props.label}
      placeholder={props.placeholder}
      onChange={({ currentTarget: { valueAsNumber } }) => {
        props.step.value = Number.isFinite(valueAsNumber) ? valueAsNumber : null;
      }}
    />
  );
}

type RunProps = { run: RunInfo } & Pick<HistogramQuery, "tag" | "from" | "to">;

function RunHistograms({ run, ...range }: RunProps) {
  const query: HistogramQuery = {
    ...range,
    run: run.name,
    steps: STEPS_DRAWN[mode.value],
    outliers: ignoreOutliers.value ? 0 : 1,
  };
  const { data, error } = useShownRequest(
    (signal) => getHistograms(query, signal),
    [query, run.version],
  );
  if (!data || error) return <Waiting error={error} />;
  if (data.histograms.length === 0) {
    const failure = data.errors[0]?.message;
    return <Notice error={!!failure}>{failure ?? t.media.histograms.noneInRange}</Notice>;
  }
  return (
    <>
      <HistogramChart run={run.name} data={data} />
      <Notes data={data} />
    </>
  );
}

/** Says what the chart leaves out, and what is wrong with the values. */
function Notes({ data }: { data: Histograms }) {
  const words = t.media.histograms;
  const current = data.histograms.filter((histogram) => !histogram.replaced);
  const broken = current.find(hasNonFinite);
  const beyond = current.filter(({ below, above }) => below + above > 0).length;
  const replaced = mode.value === "bands" ? words.replacedLeftOut : words.replacedFaint;
  return (
    <div class="histogram-notes">
      {current.length < data.total && (
        <span title={words.thinnedHint}>
          {words.thinned(formatInteger(current.length), formatInteger(data.total))}
        </span>
      )}
      {data.histograms.every((histogram) => !histogram.percentiles) && (
        <span>{words.noFinite}</span>
      )}
      {broken && <span class="alarm">{words.nonFinite(formatInteger(broken.step))}</span>}
      {beyond > 0 && <span title={words.beyondHint}>{words.beyond(formatInteger(beyond))}</span>}
      {data.replaced > 0 && <span>{replaced(formatInteger(data.replaced))}</span>}
      {data.errors.length > 0 && (
        <span class="alarm" title={data.errors[0]?.message}>
          {words.unreadable(formatInteger(data.errors.length))}
        </span>
      )}
    </div>
  );
}
