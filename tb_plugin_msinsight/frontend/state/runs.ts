/**
 * The runs, and which of them every tab shows: those that are ticked and match the filter.
 * The URL holds a rule and its exceptions, so it stays short however many runs there are.
 */
import { batch, computed } from "@preact/signals";
import type { RunInfo } from "../api/runs";
import { compileFilter, type Filter } from "../lib/filter";
import { listing } from "./server";
import { stableList } from "./stable";
import { enumCodec, listCodec, stringCodec, urlSignal } from "./url";

export { runColor } from "./colors";

/** Until the user chooses, at most this many runs are ticked: the most recently updated. */
export const DEFAULT_RUN_LIMIT = 50;

export const runFilterText = urlSignal("runFilter", "", stringCodec);
const rule = urlSignal("runs", "recent", enumCodec(["recent", "all", "none"]));
const ticked = urlSignal("show", [], listCodec);
const unticked = urlSignal("hide", [], listCodec);

export const runsMatching = (all: readonly RunInfo[], filter: Filter) =>
  all.filter((run) => filter.test(run.name));

export const runs = computed<RunInfo[]>(() => listing.value?.runs ?? []);
export const runFilter = computed(() => compileFilter(runFilterText.value));
export const matchingRuns = computed(() => runsMatching(runs.value, runFilter.value));

/** True while the default leaves some matching runs out. */
export const isLimited = computed(
  () => rule.value === "recent" && matchingRuns.value.length > DEFAULT_RUN_LIMIT,
);

let recent = new Set<string>();

/**
 * The most recently updated runs. One that is already chosen gives way only to a clearly newer
 * one, or the choice would change at every poll while many runs write at once.
 */
function chooseRecent(candidates: readonly RunInfo[]): Set<string> {
  const headStartS = 600;
  const time = (run: RunInfo) => (run.last_update ?? 0) + (recent.has(run.name) ? headStartS : 0);
  const newest = candidates
    .map((run) => ({ name: run.name, time: time(run) }))
    .sort((a, b) => b.time - a.time);
  return new Set(newest.slice(0, DEFAULT_RUN_LIMIT).map(({ name }) => name));
}

const tickedByRule = computed<(name: string) => boolean>(() => {
  const everything = rule.value !== "none";
  if (!isLimited.value) return () => everything;
  const chosen = chooseRecent(matchingRuns.value);
  if (!listing.value?.loading) recent = chosen;
  return (name) => chosen.has(name);
});

/** In the order of their names. The array changes only when one of its runs does. */
export const selectedRuns = stableList<RunInfo>(() => {
  const [shown, hidden] = [new Set(ticked.value), new Set(unticked.value)];
  const isTicked = tickedByRule.value;
  return matchingRuns.value.filter(
    ({ name }) => shown.has(name) || (!hidden.has(name) && isTicked(name)),
  );
});

export const selectedNames = computed(() => new Set(selectedRuns.value.map((run) => run.name)));

export function setSelected(name: string, selected: boolean): void {
  const isException = selected !== tickedByRule.value(name);
  const amend = (names: readonly string[], add: boolean) => [
    ...names.filter((other) => other !== name),
    ...(add ? [name] : []),
  ];
  batch(() => {
    ticked.value = amend(ticked.value, isException && selected);
    unticked.value = amend(unticked.value, isException && !selected);
  });
}

function reset(newRule: "all" | "none", exceptions: string[] = []): void {
  batch(() => {
    rule.value = newRule;
    ticked.value = exceptions;
    unticked.value = [];
  });
}

export const selectAll = () => reset("all");
export const selectNone = () => reset("none");

export function selectOnly(name: string): void {
  batch(() => {
    if (!runFilter.value.test(name)) runFilterText.value = "";
    reset("none", [name]);
  });
}
