import { count } from "./count";

const holdings: Record<string, (tags: number) => string> = {
  scalars: (tags) => count(tags, "scalar"),
  histograms: (tags) => count(tags, "histogram"),
  images: (tags) => count(tags, "image"),
  tensors: (tags) => count(tags, "tensor"),
  texts: (tags) => count(tags, "text"),
  graphs: () => "graph",
  hparams: () => "hparams",
  landscapes: () => "loss landscape",
  profiles: () => "step timing",
  dumps: () => "dump",
  packs: () => "set-up",
};

export const overview = {
  title: "Overview",
  runs: "Runs",
  search: "Search runs (regex)",
  runCount: (shown: number, total: number) =>
    shown === total ? count(total, "run") : `${count(shown)} of ${count(total, "run")}`,
  run: "Run",
  holds: "Holds",
  holding: (kind: string, tags: number) => holdings[kind]?.(tags) ?? kind,
  lastStep: "Last step",
  created: "Created",
  lastUpdate: "Last update",
  loss: "Loss",
  nothing: "–",
  sparkline: (tag: string, last: string) => `${tag}, last value ${last}`,
  nonFiniteFrom: (step: string) => `; first NaN or Inf at step ${step}`,

  problems: "Problems",
  problemsHint: "These could not be read. Everything readable around them is shown.",
  atOffset: (offset: number) => `at byte ${count(offset)}`,
};
