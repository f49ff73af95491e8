import type { Finding } from "../api/findings";
import { followLink } from "../state/url";
import { t } from "../strings";
import "./findings.css";

interface Props {
  findings: readonly Finding[];
  /** Names each finding's run, for a list that spans runs. */
  withRuns?: boolean;
}

/** Findings in their one form: how grave, what happened, what to try, and a way to the evidence. */
export function FindingList({ findings, withRuns }: Props) {
  return (
    <ul class="findings" aria-label={t.findings.title}>
      {findings.map((finding) => (
        <li
          key={`${finding.run} ${finding.kind} ${finding.message}`}
          class={`finding finding-${finding.severity}`}
          data-kind={finding.kind}
        >
          <span class="finding-severity">{t.findings.severities[finding.severity]}</span>
          <div class="finding-text">
            <p>
              {withRuns && finding.run !== null && <b class="finding-run">{finding.run}</b>}
              {finding.message}
            </p>
            {finding.remedy && <p class="finding-remedy">{finding.remedy}</p>}
          </div>
          {Object.keys(finding.link).length > 0 && (
            <button type="button" class="text-button" onClick={() => followLink(finding.link)}>
              {t.findings.show}
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}
