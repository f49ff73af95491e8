/** What the shell says about the server, whichever sub-tab is on show. */
import { formatBytes } from "../lib/format";
import { PROBLEMS_ID } from "../overview/Problems";
import { activeTab } from "../state/navigation";
import { connectionError, listing, status } from "../state/server";
import { t } from "../strings";
import { Icon } from "../widgets";

export function LoadingProgress() {
  if (!status.value?.loading) return null;
  const { bytes_done: done, bytes_total: total } = status.value.progress;
  const known = total > 0;
  return (
    <label class="shell-progress muted">
      {known ? t.shell.reading(formatBytes(done), formatBytes(total)) : t.shell.lookingForRuns}
      <progress key={known} {...(known ? { value: done, max: total } : {})} />
    </label>
  );
}

export function ProblemBadge() {
  const count = listing.value?.problems.length ?? 0;
  if (count === 0) return null;
  const showProblems = () => {
    activeTab.value = "overview";
    requestAnimationFrame(() => document.getElementById(PROBLEMS_ID)?.focus());
  };
  return (
    <button type="button" class="shell-problems" onClick={showProblems}>
      <Icon name="warning" />
      {t.shell.problemCount(count)}
    </button>
  );
}

export function ConnectionBanner() {
  const error = connectionError.value;
  return (
    <div class="shell-banner" role="status">
      {error && t.shell.retrying(error.message)}
    </div>
  );
}
