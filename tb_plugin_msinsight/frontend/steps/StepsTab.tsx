import { batch, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { getJob, getJobs, type JobEntry } from "../api/steps";
import { useRequest } from "../hooks";
import { runs, selectedRuns } from "../state/runs";
import { t } from "../strings";
import { ErrorBoundary, IconButton, Notice, Segmented, Select } from "../widgets";
import { chosenJob, chosenRank, chosenStep, chosenView } from "./state";
import { VIEWS } from "./views";
import "./steps.css";

/** Goes up when reading a job has brought earlier ones to light. */
const relistings = signal(0);

export function StepsTab() {
  const profiled = runs.value.filter((run) => run.kinds.includes("profiles"));
  const { data, error } = useRequest(getJobs, [
    profiled.map((run) => run.version).join(),
    relistings.value,
  ]);
  if (!data) return <Notice error={!!error}>{error ?? t.steps.loading}</Notice>;
  const selected = new Set(selectedRuns.value.map((run) => run.name));
  const offered = data.jobs.filter(
    (job) => job.id === chosenJob.value || job.runs.some((run) => selected.has(run)),
  );
  const job = offered.find(({ id }) => id === chosenJob.value) ?? offered[0];
  if (!job) return <Notice>{t.steps.none}</Notice>;
  return <JobView key={job.id} job={job} offered={offered} jobs={data.jobs} />;
}

function showJob(id: string): void {
  batch(() => {
    chosenJob.value = id;
    chosenRank.value = null;
    chosenStep.value = null;
  });
}

function JobView(props: { job: JobEntry; offered: JobEntry[]; jobs: JobEntry[] }) {
  const { job, offered, jobs } = props;
  const { data: outline, error } = useRequest((signal) => getJob(job.id, signal), [job.version]);
  useEffect(() => {
    if (outline?.earlier) relistings.value += 1;
  }, [outline?.earlier]);
  const ranks = outline?.ranks ?? [];
  const rank = ranks.find((each) => each.rank === chosenRank.value) ?? ranks[0];
  const view = VIEWS.find(({ id }) => id === chosenView.value) ?? VIEWS[0];
  const step = chosenStep.value;
  const lack = view?.needs && rank?.missing[view.needs];
  return (
    <div class="steps">
      <div class="tab-bar">
        <Select
          label={t.steps.job}
          value={job.id}
          options={offered.map((each) => ({ value: each.id, label: t.steps.jobLabel(each) }))}
          onChange={showJob}
        />
        {rank && ranks.length > 1 && (
          <Select
            label={t.steps.rank}
            value={String(rank.rank)}
            options={ranks.map((each) => ({ value: String(each.rank), label: String(each.rank) }))}
            onChange={(value) => {
              chosenRank.value = Number(value);
            }}
          />
        )}
        <Segmented
          label={t.steps.view}
          hideLabel
          value={view?.id ?? ""}
          options={VIEWS.map(({ id, title }) => ({ value: id, label: title }))}
          onChange={(id) => {
            chosenView.value = id;
          }}
        />
        {step !== null && (
          <span class="steps-chosen">
            {t.steps.chosenStep(step)}
            <IconButton
              icon="close"
              label={t.steps.allSteps}
              onClick={() => {
                chosenStep.value = null;
              }}
            />
          </span>
        )}
      </div>
      {[...(outline?.notes ?? []), ...(rank?.notes ?? [])].map((note) => (
        <p key={note} class="tab-note">
          {note}
        </p>
      ))}
      {!(outline && rank && view) ? (
        <Notice error={!!error}>{error ?? t.steps.loading}</Notice>
      ) : lack ? (
        <Notice>{lack}</Notice>
      ) : (
        <section class="tab-view" aria-label={view.title}>
          <ErrorBoundary key={view.id} name={view.title}>
            <view.View query={{ job: job.id, rank: rank.rank, step }} {...{ job, outline, jobs }} />
          </ErrorBoundary>
        </section>
      )}
    </div>
  );
}
