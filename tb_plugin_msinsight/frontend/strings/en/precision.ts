import { count } from "./count";

export const precision = {
  title: "Precision",
  loading: "Looking for dumps…",
  view: "View",
  good: "Good run (A)",
  suspect: "Suspect run (B)",
  noRun: "None: one run alone",
  swap: "Swap the two runs",
  step: "Step",
  rank: "Rank",
  automatic: "Auto",
  tolerance: "Tolerance",
  byDtype: "by dtype",
  toleranceHint: "Relative: 1e-4, or float32=1e-4,bfloat16=0.02. Press Enter to apply it.",
  empty: {
    title: "Find the first layer where two runs part",
    noneSelected: "No selected run holds a dump or a configuration pack. Select one on the left.",
    howTo:
      "There is no dump in the log directory. Record a step or two of the good run and of the " +
      "suspect one, in MindSpore or PyTorch, each into a directory of its own below it:",
    dumpCode: `from tb_plugin_msinsight.collector import PrecisionDebugger

debugger = PrecisionDebugger(dump_path="logs/good", level="L0", step=[0, 1])
for batch in data:
    debugger.start(model)
    train_step(batch)
    debugger.stop()
    debugger.step()`,
    packs: "To compare packages, environment, seeds, weights and data too, add to each script:",
    packCode: `from tb_plugin_msinsight.collector import ConfigChecker

ConfigChecker.apply_patches(fmk="pytorch")  # or "mindspore"; before anything else
ConfigChecker(model=model, output_zip_path="logs/good/pack.zip", fmk="pytorch")`,
    msprobe: "Dumps and packs written by msprobe are read as they are.",
    compareSettings: "Compare two runs' hyperparameters instead",
  },
};

export const divergence = {
  title: "First divergence",
  loading: "Comparing the dumps…",
  resetTolerance: "Use the default tolerances",
  verdict: "Verdict",
  cause: "Cause",
  causes: {
    parameter: "A parameter",
    argument: "An argument",
    operation: "The operation",
    backward: "Its backward pass",
    between: "Code between modules",
    data: "The data",
  },
  module: "Module",
  root: "The root module",
  entry: "Entry",
  when: "When",
  phases: { forward: "forward", backward: "backward", parameters_grad: "parameter gradients" },
  moment: (step: number, rank: number | null, phase?: string) =>
    `Step ${step}${rank === null ? "" : `, rank ${rank}`}${phase ? `, ${phase}` : ""}`,
  error: "Error",
  relativeError: "Relative error",
  errorIn: (slot: string) => `Error in ${slot}`,
  against: (error: string, tolerance: string) => `${error} (tolerance ${tolerance})`,
  nonfinite: "First NaN or Inf",
  source: "Source",
  onGraph: "Show on the graph",
  cannotTell: "Limits of this comparison",
  onlyIn: (run: string, entries: number) => `Only in ${run}: ${count(entries)}`,
  andMore: (more: number) => `and ${count(more)} more`,
  mapping:
    "To match modules of other names, put a mapping.yaml into the suspect run's directory, " +
    "with lines such as “name.in.suspect: name.in.good”.",
  afterFirst: (step: number) =>
    `The runs had already parted in step ${step}, so differences here may only follow from that.`,
  statuses: {
    origin: "Origin",
    inherited: "Inherited",
    noise: "Rounding noise",
    same: "Identical",
    only_a: "Good run only",
    only_b: "Suspect run only",
  },
  first: "First divergence",
  curve: "Error along execution order",
  curveKeys:
    "Error along execution order. Arrow keys move between entries, Enter chooses one, " +
    "plus zooms in and 0 shows all.",
  curveHint: "Click to choose, drag to zoom",
  reduced: (entries: number) => `Extremes of ${count(entries)} entries; drag to zoom`,
  showAll: "Show the whole step",
  tolerance: "Tolerance",
  unlike: "unlike",
  unlikeHint: "Another shape, dtype or checksum, or a value that is not finite",
  passes: { forward: "Forward", backward: "Backward", parameters_grad: "Backward" },
  tree: "Module tree",
  filter: "Filter entries",
  show: "Show",
  shown: {
    all: "All entries",
    differing: "Differing",
    origins: "Origins",
    unmatched: "On one side only",
  },
  found: (entries: number) => `${count(entries)} found`,
  noMatch: "No entry of this step matches.",
  range: (start: number, end: number) => `Entries ${count(start + 1)} to ${count(end)}`,
  call: (call: number) => `call ${call}`,
  retyped: (from: string, to: string) => `${from} → ${to}`,
  inside: (entries: number, status: string) => `${status}: ${count(entries)} inside`,
  details: "Chosen entry",
  choose: "Choose an entry in the chart or the tree to see both runs' statistics.",
  keyInA: (key: string) => `In the good run: ${key}`,
  value: "Value",
  run: "Run",
  sides: { a: "good", b: "suspect" },
  tensor: "Type",
  statistics: { max: "Max", min: "Min", mean: "Mean", norm: "Norm" },
  roles: {
    forward: { input: "input", output: "output", parameter: "parameter" },
    backward: { input: "gradient in", output: "gradient out", parameter: "parameter" },
    parameters_grad: { input: "gradient in", output: "gradient of", parameter: "gradient of" },
  },
  absent: "absent",
  noValues: "No value was recorded for this entry.",
  checksum: (sum: string) => `checksum ${sum}`,
  tensors: "Compare the saved tensors",
  stack: "Call stack",
  marks: {
    first: "First divergence",
    origin: "Another origin",
    inherited: "Inherits the error",
    agrees: "Agrees",
    none: "Not in the dumps",
  },
};
