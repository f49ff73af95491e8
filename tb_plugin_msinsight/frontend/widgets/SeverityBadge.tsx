import type { Finding } from "../api/findings";
import { t } from "../strings";
import "./findings.css";

const MESSAGES_IN_TITLE = 5;

/** How many of `findings`, which has the gravest first, are that grave. */
export function SeverityBadge({ findings }: { findings: readonly Finding[] }) {
  const severity = findings[0]?.severity;
  if (!severity) return null;
  const gravest = findings.filter((finding) => finding.severity === severity);
  const messages = findings.slice(0, MESSAGES_IN_TITLE).map(({ message }) => message);
  return (
    <span class={`badge severity-badge finding-${severity}`} title={messages.join("\n")}>
      {t.attention.counts[severity](gravest.length)}
    </span>
  );
}
