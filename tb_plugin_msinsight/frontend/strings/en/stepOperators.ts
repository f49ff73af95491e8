import { count } from "./count";

export const stepOperators = {
  title: "Operators",
  side: "Ran on",
  sides: { device: "Device kernels", host: "Host operators" },
  groupBy: "Group by",
  groupings: { type: "Type", name: "Name", shape: "Shape", module: "Module" },
  search: "Search",
  csv: "Download as CSV",
  pages: "Pages of operators",
  columns: {
    shapes: "Input shapes",
    core: "Core",
    calls: "Calls",
    total_us: "Total",
    self_us: "Self",
    mean_us: "Mean",
    longest_us: "Longest",
    share: "Share of self time",
  },
  noModule: "(outside any module)",
  noMatch: "No operator matches.",
  noShapes: "This profile holds no shapes. Record with record_shapes=True, or at Level1 on Ascend.",
  noModules: "This profile names no modules. Insight's profiler records them.",
  moduleTotals: "A module's total includes the modules whose paths begin with its own.",
  covers: (time: string, steps: number, meanStep: boolean) =>
    `${time} ${meanStep ? "in a mean step" : steps ? `in ${count(steps, "step")}` : "in the capture"}`,
};

export const stepFlame = {
  title: "Flame graph",
  all: "All",
  path: "Zoomed into",
  empty: "The profile holds no operator of this step.",
  keys: "Click or Enter zooms in, Escape zooms out, and the arrow keys move.",
  kinds: {
    root: "All",
    module: "Module",
    span: "Span",
    loader: "Data loader",
    operator: "Operator",
    kernel: "Kernel",
  },
  matched: (time: string, share: string) => `Matches: ${time} (${share})`,
  figures: (total: string, share: string, self: string, calls: number) =>
    `${total} (${share}) · self ${self}${calls ? ` · ${count(calls, "call")}` : ""}`,
};

export const stepCompare = {
  title: "Compare",
  baseline: "Baseline",
  baselineRank: "Baseline's rank",
  allRanks: "Mean of all ranks",
  meanOfJob: "Use the mean of this job's ranks",
  alone:
    "There is nothing to compare with. Profile another run into this log directory, or choose " +
    "a step in the summary to compare it with the usual one.",
  same: "Both sides are the same. Choose another baseline, or a step in the summary.",
  parts: "The step and its parts",
  operators: (perStep: boolean): string =>
    perStep ? "Operators' self time per step" : "Operators' self time in each capture",
  columns: {
    name: "Name",
    before_us: "Baseline",
    after_us: "This profile",
    change_us: "Change",
    ratio: "Relative",
    calls: "Calls",
  },
  slowerOrFaster: "Faster · slower",
  statuses: { new: "new", vanished: "vanished" },
};
