import { count } from "./count";

interface Totals {
  source: string;
  nodes: number;
  drawn: number;
  parameters: number;
}

export const graph = {
  title: "Graph",
  run: "Run",
  graph: "Graph",
  panel: "Panel",
  colorBy: "Colour by",
  colorings: {
    type: "Type",
    dtype: "Data type",
    parameters: "Parameters",
    flops: "FLOPs",
    time: "Time per step",
    divergence: "Divergence",
  },
  asStored: "As stored",
  /** For the groups whose label is a phase or a role. */
  groups: {
    backward: "Gradients",
    optimizer: "Optimizer",
    auxiliary: "Logging and set-up",
    parameter: "Parameters",
    constant: "Constants",
  } as Record<string, string>,
  loading: "Reading the graph…",
  none:
    "No run holds a graph. Record one with SummaryCollector, watch or add_graph, " +
    "or put a .mindir or .onnx file in a run's directory.",
  noneSelected: "None of the selected runs holds a graph.",
  summary: ({ source, nodes, drawn, parameters }: Totals) =>
    `${source} · ${count(drawn, "operator")} shown, ${count(nodes, "node")} stored · ` +
    count(parameters, "parameter"),
};
