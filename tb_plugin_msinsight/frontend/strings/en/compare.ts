import { count } from "./count";

export const layers = {
  title: "Layers",
  loading: "Listing the layers…",
  none: "This graph has no forward pass to list.",
  pages: "Pages of layers",
  columns: {
    number: "#",
    name: "Layer",
    type: "Type",
    size: "Output",
    parameters: "Params",
    flops: "FLOPs",
  },
  unknownValue: "?",
  atLeast: (text: string) => `≥ ${text}`,
  totals: (layers: number, parameters: number, flops: string, perSample: boolean) =>
    `${count(layers, "layer")} · ${count(parameters, "parameter")} · ${flops} FLOPs ` +
    (perSample ? "per sample" : "per forward pass"),
  leftOut: (operators: number) =>
    `The estimate leaves out ${count(operators, "operator")} of unknown type or shape.`,
};

export const compare = {
  title: "Compare",
  run: "Compare with",
  graph: "Its graph",
  choose: "Choose a run…",
  swap: "Swap",
  swapHint: "Show the other graph, and compare it with this one",
  intro: "Choose a run to see what was added, removed and changed in this graph since that one.",
  alone: "There is no other graph to compare with.",
  loading: "Comparing…",
  identical: "No differences: the same operators, wiring, attributes and shapes.",
  unrelated: (shared: number) =>
    `These are different models: only ${Math.round(shared * 100)}% of the forward pass matches.`,
  statuses: { added: "Added", removed: "Removed", changed: "Changed" },
  marks: { added: "Added", removed: "Removed after it", changed: "Changed", follows: "Follows" },
  kinds: {
    type: "type",
    attribute: "attribute",
    weights: "weights",
    inputs: "inputs",
    shape: "output",
    dtype: "data type",
  },
  absent: "none",
  causes: (total: number, run: string) => `${count(total, "difference")} from ${run}`,
  follows: (total: number) => `${count(total)} more that follow: shapes, gradients, optimizer`,
  removedHint: "Shows where it stood. Swap to see the operator itself.",
  more: (left: number) => `And ${count(left)} more; msinsight graph --json lists them all.`,
};
