import { count } from "./count";

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const compact = (value: number) => short.format(value);

export const picture = {
  title: "The graph",
  keys:
    "Graph. Arrow keys move between items, Enter opens a scope, Escape closes it, " +
    "plus and minus zoom, 0 fits.",
  hint: "Click to select, double-click to open, drag to pan, scroll to zoom",
  breadcrumbs: "Path of the selection",
  minimap: "Minimap",
  legend: "Legend",
  open: "Open (Enter)",
  close: "Close (Esc)",
  zoomIn: "Zoom in (+)",
  zoomOut: "Zoom out (-)",
  fit: "Fit to the window (0)",
  reset: "Back to the first picture (Home)",
  saveSvg: "Download as SVG",
  savePng: "Download as PNG",
  layingOut: "Laying out the graph…",
  empty: "There is nothing to draw. “As stored” shows any bookkeeping nodes that the graph holds.",
  notDrawn: "This node is bookkeeping, which is hidden. Switch on “As stored” to see it.",
  layoutFailed: "The graph could not be laid out. Reload the page to try again.",
  exportFailed: "The picture is too large to save. Close some scopes, or save it as SVG.",
  missing: "⚠ not in the file",
  noBody: "⚠ body not in the file",
  unknownDtype: "Unknown",
  families: {
    convolution: "Convolution",
    dense: "Dense, attention",
    normalization: "Normalisation",
    activation: "Activation",
    pooling: "Pooling",
    shape: "Reshaping",
    loss: "Loss",
    data: "Input, value",
    other: "Other",
  },
  compact,
  call: (number: number) => `call ${number}`,
  times: (repeats: number) => `×${count(repeats)}`,
  holds: (type: string, repeats: number) => `holds ${type} ×${count(repeats)}`,
  items: (items: number) => count(items, "item"),
  tensors: (tensors: number) => count(tensors, "tensor"),
  counts: (operators: number, parameters: number) =>
    count(operators, "op") + (parameters ? ` · ${compact(parameters)} params` : ""),
};
