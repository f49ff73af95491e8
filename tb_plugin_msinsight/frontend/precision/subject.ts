/** From the choices in the URL, and the dumps that there are, to what is compared. */
import { type DumpSource, getSources, type PrecisionQuery } from "../api/precision";
import { useRequest } from "../hooks";
import { runs } from "../state/runs";
import { pairOf } from "./pairing";
import { dumpRank, dumpStep, NO_RUN, runA, runB, tolerance } from "./state";

export function useSources() {
  const versions = runs.value
    .filter(({ kinds }) => kinds.includes("dumps") || kinds.includes("packs"))
    .map((run) => `${run.name} ${run.version}`);
  return useRequest(getSources, [versions.join()]);
}

/** A choice that names nothing among `dumps` counts as none. Without one, `near` is in the pair. */
export function chooseDumps(dumps: readonly DumpSource[], near?: string) {
  const byRun = new Map(dumps.map((each) => [each.run, each]));
  const known = (name: string) => (byRun.has(name) ? name : "");
  const [guess, b] = pairOf(known(runA.value), known(runB.value), [...byRun.keys()], near);
  const a = runA.value === NO_RUN ? "" : guess;

  const inA = new Set(byRun.get(a)?.positions.map(String));
  const inB = byRun.get(b)?.positions ?? [];
  const shared = inB.filter((position) => inA.has(String(position)));
  // If the two share none, b can still be explored.
  const positions = shared.length > 0 ? shared : inB;
  const step = positions.some(([each]) => each === dumpStep.value) ? dumpStep.value : null;
  const ofStep = positions.filter(([each]) => step === null || each === step);
  const rank = ofStep.some(([, each]) => each === dumpRank.value) ? dumpRank.value : null;
  const query: PrecisionQuery = { a, b, step, rank, tolerance: tolerance.value };
  return { query, positions };
}

export function versionOf({ a, b }: PrecisionQuery): string {
  return runs.value
    .filter(({ name }) => name === a || name === b)
    .map((run) => run.version)
    .join();
}
