/** The findings of all runs, for every view that shows some. */
import { computed } from "@preact/signals";
import { type Finding, getFindings, SEVERITIES } from "../api/findings";
import type { RunInfo } from "../api/runs";
import { groupBy } from "../lib/group";
import { liveReply } from "./live";
import { listing } from "./server";

/** Looking for findings takes the server longer than reading, so a long queue of runs goes first. */
const LONG_QUEUE = 200;
const unread = computed(() => listing.value?.runs.filter((run) => run.pending).length ?? 0);

const reply = liveReply(
  getFindings,
  ({ pending }) => pending,
  () => unread.peek() > LONG_QUEUE,
);

/** 0 for the gravest. */
export const rankOf = (finding: Finding) => SEVERITIES.indexOf(finding.severity);

/** The gravest first. */
export const findings = computed(() =>
  (reply.data.value?.findings ?? []).toSorted((a, b) => rankOf(a) - rankOf(b)),
);
/** True until every run has been looked at. */
export const findingsPending = computed(
  () => (reply.data.value?.pending ?? true) || (listing.value?.loading ?? true),
);
/** How many the server left out, none of them graver than the last of `findings`. */
export const unlistedFindings = computed(
  () => (reply.data.value?.total ?? 0) - findings.value.length,
);
export const findingsError = reply.error;

export const findingsByRun = computed(() => groupBy(findings.value, ({ run }) => run));
const byTag = computed(() => groupBy(findings.value, ({ tag }) => tag));

/** Those that a card of these tags and runs shows, the gravest first. */
export function findingsOn(tags: readonly string[], runs: readonly RunInfo[]): Finding[] {
  const names = new Set<string | null>(runs.map((run) => run.name));
  return tags
    .flatMap((tag) => byTag.value.get(tag) ?? [])
    .filter(({ run }) => names.has(run))
    .sort((a, b) => rankOf(a) - rankOf(b));
}
