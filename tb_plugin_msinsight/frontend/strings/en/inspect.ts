import { count } from "./count";

export const inspect = {
  details: "Details",
  nothingSelected: "Select a node or a scope in the picture to see what it is and what it touches.",
  loading: "Loading…",
  name: "Name",
  operator: "Operator",
  module: "Module",
  operators: "Operators",
  values: "Trainable values",
  attributes: "Attributes",
  inputs: "Inputs",
  outputs: "Outputs",
  parameters: "Parameters",
  users: "Used by",
  types: "Operator types",
  unknownTensor: "not recorded",
  control: "order only",
  more: (number: number) => `and ${count(number)} more`,
  histograms: "Histograms",
  histogramsOf: (name: string) => `Histograms of ${name}`,
  hidden: "The simplified picture leaves this node out.",
  showStored: "Show as stored",
  notes: {
    no_body: "This calls a function whose body the file does not store. A .mindir export has it.",
    holds_no_body: "A call in here has a body that the file does not store.",
    missing: "Other nodes name this as an input, but the file does not hold it.",
    missing_input: "An input names a node that the file does not hold.",
    not_trained: "Not trained: it holds statistics or optimizer state.",
  } as Record<string, string>,
  trace: "Trace",
  traces: { off: "Off", upstream: "Upstream", downstream: "Downstream", both: "Both" },
  origin: "Selected",

  search: "Search",
  searchLabel: "Search the graph",
  searchPlaceholder: "Name, type, shape or regex",
  examples: [
    ["layer1.0.conv1", "a name or a module path"],
    ["Conv2D", "a type"],
    ["32x6x28x28", "an output shape, or part of one"],
    ["relu 32,120", "all of several words"],
    ["^fc[12]$", "a regular expression"],
  ] as [string, string][],
  hits: "Hits",
  searching: "Searching…",
  found: (total: number, shown: number, regex: boolean) =>
    (total ? count(total, "hit") : "No hits") +
    (regex ? " as a regular expression" : "") +
    (shown < total ? `; the best ${count(shown)} are listed` : ""),
  hiddenHit: "hidden · opens as stored",

  pipeline: "Data",
  pipelineLabel: "Data pipeline",
  noPipeline:
    "This run records no data pipeline. SummaryCollector writes one for a MindSpore dataset " +
    "unless collect_dataset_graph is off.",
  pipelineOnly: "This run holds no graph of its model. Its data pipeline, from source to batch:",
  branch: (number: number, total: number, into: string) =>
    `Branch ${number} of ${total} into ${into}`,
  sampler: "sampler",
  unset: (names: string[]) => `Not set: ${names.join(", ")}`,
};
