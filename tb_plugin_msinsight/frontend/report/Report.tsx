import type { ComponentChildren } from "preact";
import { SEVERITIES } from "../api/findings";
import { AXES } from "../api/scalars";
import { formatTime } from "../lib/format";
import { axis, smoothing } from "../metrics/scalars/settings";
import { PROBLEMS_ID, Problems } from "../overview/Problems";
import { StepTime, TopOperators, Verdict } from "../steps/summary/Headline";
import { Section } from "../steps/summary/parts";
import { StepBars } from "../steps/summary/StepBars";
import { t } from "../strings";
import { Checkbox, ErrorBoundary, FindingList, Segmented } from "../widgets";
import { Chart } from "./Chart";
import { type JobData, report } from "./data";
import { findings, jobId } from "./links";
import { Settings } from "./Settings";

const words = t.report;

export function Report() {
  const { charts, settings, jobs, problems, left_out } = report;
  const parts: [id: string, title: string, body: ComponentChildren][] = [
    ["findings", t.findings.title, <Findings />],
    ["curves", words.curves, charts.length > 0 && <Curves />],
    ["settings", t.hparams.title, settings.rows.length > 0 && <Settings settings={settings} />],
    [
      "timing",
      t.steps.title,
      jobs.length > 0 && jobs.map((job, place) => <Timing key={place} {...{ job, place }} />),
    ],
    [
      "left-out",
      words.leftOut,
      <ul>
        {[...left_out, words.neverHeld, words.masked].map((text) => (
          <li key={text}>{text}</li>
        ))}
      </ul>,
    ],
  ];
  const held = parts.filter(([, , body]) => body);
  return (
    <div class="report">
      <header class="report-head">
        <h1>{report.title}</h1>
        {SEVERITIES.filter((severity) => report.severities[severity]).map((severity) => (
          <span key={severity} class={`badge severity-badge finding-${severity}`}>
            {t.attention.counts[severity](report.severities[severity] ?? 0)}
          </span>
        ))}
        <p class="muted">{words.made(report.runs, formatTime(report.made), report.insight)}</p>
      </header>
      <nav aria-label={words.contents}>
        {held.map(([id, title]) => (
          <a key={id} href={`#${id}`}>
            {title}
          </a>
        ))}
        {problems.length > 0 && <a href={`#${PROBLEMS_ID}`}>{t.overview.problems}</a>}
      </nav>
      <main>
        {held.map(([id, title, body]) => (
          <section key={id} id={id} class="report-part">
            <h2>{title}</h2>
            <ErrorBoundary name={title}>{body}</ErrorBoundary>
          </section>
        ))}
        <Problems />
      </main>
    </div>
  );
}

function Findings() {
  if (findings.length === 0) return <p class="muted">{words.noFindings}</p>;
  return <FindingList findings={findings} withRuns={report.runs > 1} />;
}

function Curves() {
  const s = t.scalars;
  return (
    <>
      <div class="report-tools">
        <Segmented
          label={s.axis}
          hideLabel
          value={axis.value}
          options={AXES.map((value) => ({ value, label: s.axes[value] }))}
          onChange={(value) => {
            axis.value = value;
          }}
        />
        <Checkbox
          label={`${s.smoothing} ${report.smoothing}`}
          checked={smoothing.value > 0}
          onChange={(on) => {
            smoothing.value = on ? report.smoothing : 0;
          }}
        />
        <span class="muted">{s.help}</span>
      </div>
      <div class="report-charts">
        {report.charts.map((chart, position) => (
          <Chart key={position} {...{ chart, position }} />
        ))}
      </div>
    </>
  );
}

function Timing({ job, place }: { job: JobData; place: number }) {
  const s = t.stepSummary;
  const basis = <span class="muted">{job.operators_per_step ? s.ofMeanStep : s.ofCapture}</span>;
  return (
    <article id={jobId(place)} class="report-job" tabIndex={-1}>
      <h3>
        {t.steps.jobLabel({ ...job, age: 0 })}
        {job.ranks > 1 && ` · ${words.rank(job.rank ?? 0, job.ranks)}`}
      </h3>
      <Verdict verdict={job.verdict} />
      {job.figures && <StepTime figures={job.figures} />}
      {job.bars && <StepBars title={s.barsTitle} bars={job.bars} />}
      {job.operators.length > 0 && (
        <Section title={s.topOperators} tools={basis}>
          <TopOperators operators={job.operators} />
        </Section>
      )}
      {job.notes.map((note) => (
        <p key={note} class="time-hint">
          {note}
        </p>
      ))}
    </article>
  );
}
