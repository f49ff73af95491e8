import { count } from "./count";

export const attention = {
  title: "Needs attention",
  allClear: "Nothing needs attention",
  checked: (runs: number) => `No error or warning in ${count(runs, "run")}.`,
  checking: "Checking the runs…",
  inRuns: (troubled: number, runs: number) => `in ${count(troubled)} of ${count(runs, "run")}`,
  unlisted: (n: number) => `(${count(n)} lesser findings are left out; msinsight check lists all.)`,
  counts: {
    error: (n: number) => count(n, "error"),
    warning: (n: number) => count(n, "warning"),
    note: (n: number) => count(n, "note"),
  },
  more: (next: number, left: number) =>
    next === left ? `Show ${count(left)} more` : `Show ${count(next)} of ${count(left)} more`,
};

export const rules = {
  close: "Close",
  roles: "Tag roles",
  rolesHint:
    "Findings depend on what each scalar means. Correct what was taken wrongly; msinsight check follows your choice too.",
  roleOf: (tag: string) => `Role of ${tag}`,
  recognised: (role: string) => `${role} (recognised)`,
  unrecognised: "Not recognised",
  names: {
    loss: "Training loss",
    validation_loss: "Validation loss",
    validation_score: "Validation score",
    learning_rate: "Learning rate",
    gradient_norm: "Gradient norm",
    weight_norm: "Weight norm",
    throughput: "Throughput",
    step_time: "Step time",
    memory: "Memory",
    ignore: "Ignore",
  },
  thresholds: "Thresholds",
  thresholdsOf: (tags: string) => `Thresholds of ${tags}`,
  thresholdsHint: "A value beyond either limit is drawn in red and gives a finding.",
  above: "Above",
  below: "Below",
  appliesTo: "Applies to",
  allRuns: "All runs",
  severity: "Severity",
  allShown: (tags: number) => `Set or remove for all ${count(tags)} shown scalars`,
  save: "Set threshold",
  remove: "Remove this threshold",
  fromFile: "from insight.yaml",
  crossedLimits: "Every value would cross these limits. Swap them.",
  limits: (tag: string, above: number | null, below: number | null) =>
    [above !== null && `${tag} > ${above}`, below !== null && `${tag} < ${below}`]
      .filter(Boolean)
      .join(" or "),
};
