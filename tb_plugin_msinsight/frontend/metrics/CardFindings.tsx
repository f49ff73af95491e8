import type { Finding } from "../api/findings";
import { formatInteger } from "../lib/format";
import { fullScreenId } from "../state/cards";
import { t } from "../strings";

const MOST = 20;

interface Props {
  /** The card's id. */
  id: string;
  findings: readonly Finding[];
  withRuns: boolean;
  /** Zooms the card to a finding. */
  onPick(finding: Finding): void;
}

/** The gravest finding in one line; in full screen, all of them with their remedies. */
export function CardFindings({ id, findings, withRuns, onPick }: Props) {
  if (findings.length === 0) return null;
  const full = fullScreenId.value === id;
  const shown = findings.slice(0, full ? MOST : 1);
  const left = findings.length - shown.length;
  const showAll = () => {
    fullScreenId.value = id;
  };
  return (
    <section class="card-findings" aria-label={t.findings.title}>
      {shown.map((finding, index) => (
        <button
          key={index}
          type="button"
          class={`card-finding finding-${finding.severity}`}
          title={`${finding.message}\n${finding.remedy}`}
          onClick={() => onPick(finding)}
        >
          <b>{t.findings.severities[finding.severity]}</b>
          {withRuns && <bdi class="muted">{finding.run}: </bdi>}
          {finding.message}
          <span class="card-remedy muted">{finding.remedy}</span>
        </button>
      ))}
      {left > 0 && full && <span class="muted">{t.scalars.more(left)}</span>}
      {left > 0 && !full && (
        <button
          type="button"
          class="badge"
          aria-label={t.attention.more(left, left)}
          onClick={showAll}
        >
          +{formatInteger(left)}
        </button>
      )}
    </section>
  );
}
