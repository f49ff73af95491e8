import { count } from "./count";

export const report = {
  made: (runs: number, time: string, version: string) =>
    `${count(runs, "run")} · written ${time} by Insight ${version}`,
  contents: "Contents",
  noFindings: "Nothing was found that needs attention.",
  curves: "Curves",
  reducedHint: "Every peak and dip is kept, and the steps around a finding are drawn more finely.",
  someRuns: (shown: number, all: number) => `${count(shown)} of ${count(all)} runs`,
  someRunsHint: "Runs with findings come first, then the latest.",
  last: (metric: string) => `${metric} (last)`,
  shared: "The same in every run",
  rank: (rank: number, ranks: number) => `rank ${rank} of ${count(ranks, "rank")}`,
  leftOut: "Left out",
  neverHeld:
    "Histograms, images, tensors, texts, graphs, timelines, dumps and landscapes are shown only " +
    "in the Insight tab. Long curves are outlines that keep every peak and dip.",
  masked:
    "What looks like a password, token or key is masked, and absolute paths are cut to their " +
    "last part.",
};
