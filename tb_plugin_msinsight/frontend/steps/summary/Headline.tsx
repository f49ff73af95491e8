/** The verdict, the step time and the top operators. They ask the server for nothing. */

import type { BriefOperator, StepFigures, Summary } from "../../api/stepSummary";
import { formatInteger, formatMicroseconds, formatNumber, formatPercent } from "../../lib/format";
import { t } from "../../strings";
import { Figures, Meter } from "./parts";

const words = t.stepSummary;

export function Verdict({ verdict }: Pick<Summary, "verdict">) {
  return (
    <section
      class="verdict time-verdict"
      data-severity={verdict.severity}
      data-kind={verdict.kind}
      aria-label={words.verdict}
    >
      <p>{verdict.message}</p>
      {!!verdict.saving_us && (
        <p class="time-saving">
          <strong>{formatMicroseconds(verdict.saving_us)}</strong> {words.saving}
        </p>
      )}
    </section>
  );
}

export function StepTime({ figures }: { figures: StepFigures }) {
  const time = formatMicroseconds;
  const span = (from: number, to: number) => `${time(from)} – ${time(to)}`;
  const several = figures.steps > 1;
  if (figures.whole_capture) {
    return <Figures figures={[{ label: words.captureTime, value: time(figures.typical_us) }]} />;
  }
  return (
    <Figures
      figures={[
        {
          label: several ? words.median : words.stepTime,
          value: time(figures.typical_us) + (several ? ` ± ${time(figures.spread_us)}` : ""),
          note: figures.estimated ? words.estimated : undefined,
        },
        several && { label: words.mean, value: time(figures.mean_us) },
        figures.steps >= 10 && { label: words.middle, value: span(figures.p10_us, figures.p90_us) },
        several && { label: words.spread, value: span(figures.shortest_us, figures.longest_us) },
        {
          label: words.counted,
          value: formatInteger(figures.steps),
          note: figures.warm_up ? words.withoutWarmUp(figures.warm_up) : undefined,
        },
        figures.outliers > 0 && {
          label: words.outlierCount,
          value: formatInteger(figures.outliers),
        },
      ]}
    />
  );
}

export function TopOperators({ operators }: { operators: readonly BriefOperator[] }) {
  return (
    <table class="time-table">
      <thead>
        <tr>
          <th>{words.operator}</th>
          <th>{words.calls}</th>
          <th>{words.time}</th>
          <th class="time-table-meter">{words.share}</th>
        </tr>
      </thead>
      <tbody>
        {operators.map(({ name, short_name, calls, time_us, share }) => (
          <tr key={name}>
            <td title={name}>{short_name}</td>
            <td>{Number.isInteger(calls) ? formatInteger(calls) : formatNumber(calls, 3)}</td>
            <td>{formatMicroseconds(time_us)}</td>
            <td>
              <Meter shares={{ compute_us: share }}>{formatPercent(share)}</Meter>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
