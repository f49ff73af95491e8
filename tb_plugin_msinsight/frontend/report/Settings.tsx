import { toNumber } from "../api/client";
import { formatNumber } from "../lib/format";
import { t } from "../strings";
import type { SettingsData } from "./data";

/** A table of what differs between the runs, then what they share. */
export function Settings({ settings }: { settings: SettingsData }) {
  const { metrics, names, rows, shared } = settings;
  const { missing, statuses } = t.hparams;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <div class="report-scroller" tabIndex={0}>
        <table class="report-table" aria-label={t.hparams.title}>
          <thead>
            <tr>
              <th scope="col">{t.sweepTable.run}</th>
              {[...metrics.map(t.report.last), ...names].map((name, place) => (
                <th key={place} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ run, status, scores, values }) => (
              <tr key={run}>
                <th scope="row">
                  <bdi>{run}</bdi>{" "}
                  <span class={status === "diverged" ? "chart-alarm" : "muted"}>
                    {statuses[status]}
                  </span>
                </th>
                {[
                  ...scores.map((n) => (n === null ? n : formatNumber(toNumber(n)))),
                  ...values,
                ].map((value, place) => (
                  <td key={place}>{value ?? missing}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > 1 && shared.length > 0 && <h3>{t.report.shared}</h3>}
      <dl class="report-shared">
        {shared.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}
