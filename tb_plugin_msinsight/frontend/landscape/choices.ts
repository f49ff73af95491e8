/** Which of a run's landscapes an interval means, and what to call it. */
import type { LandscapeEntry } from "../api/landscapes";
import { formatInteger } from "../lib/format";
import { t } from "../strings";
import type { Option } from "../widgets";

export function intervalName({ tag, span }: LandscapeEntry): string {
  const [first, last] = span.map(formatInteger);
  if (first === undefined) return tag;
  return last === undefined ? t.landscape.resultAt(first) : t.landscape.trainingFrom(first, last);
}

/** Runs seldom share their intervals, so the first choices mean something in each. */
export function intervalOptions(entries: readonly LandscapeEntry[]): Option<string>[] {
  const named = new Map(entries.map((entry) => [`tag:${entry.tag}`, intervalName(entry)]));
  const hasResult = entries.some(({ span }) => span.length === 1);
  return [
    { value: "training", label: t.landscape.lastTraining },
    ...(hasResult ? [{ value: "result", label: t.landscape.eachResult }] : []),
    ...[...named].map(([value, label]) => ({ value, label })),
  ];
}

/** `own` are one run's, in the order of their spans. */
export function entryFor(own: readonly LandscapeEntry[], interval: string) {
  if (interval === "training") return own.findLast(({ span }) => span.length === 2) ?? own.at(-1);
  if (interval === "result") return own.findLast(({ span }) => span.length === 1);
  return own.find(({ tag }) => `tag:${tag}` === interval);
}
