export const advice = {
  importance: "Importance",
  next: "What to try next",
  working: "Fitting a model to the runs…",
  noMetric: "No run has a metric to explain.",
  refusals: {
    few_runs: (runs: number, needed: number) =>
      `Too few runs: this needs ${needed} that finished with the metric or diverged, and has ` +
      `${runs}. Add runs, or loosen the filters.`,
    no_variation: () => "No hyperparameter differs between these runs, seeds and names aside.",
    flat_metric: () => "Every run has the same result, so there is nothing to learn from.",
    no_signal: (runs: number) =>
      `Nothing is ranked: in these ${runs} runs, the hyperparameters predict this metric no ` +
      "better than chance. Add runs, widen the ranges, or use the mean of a noisy curve.",
    exhausted: () => "Every promising combination of these values has been tried. Widen a range.",
  },
  basis: (runs: string, diverged: number) =>
    diverged ? `From ${runs} runs; ${diverged} diverged, counted as worst.` : `From ${runs} runs.`,
  models: { forest: "a forest", process: "a Gaussian process" },
  fit: (r2: number, model: string) =>
    `${r2 >= 0.7 ? "Good" : r2 >= 0.4 ? "Fair" : "Weak"} fit: ` +
    `${model} has R² ${r2.toFixed(2)} on held-out runs.`,
  shares: "Share of the effect, with its 90% interval",
  interval: (low: string, high: string) => `${low} to ${high}`,
  copies: (names: string) => `Changes together with ${names}`,
  identifiers: (names: string) => `Left out as identifiers: ${names}`,
  curve: (metric: string, name: string) => `Typical ${metric} by ${name}`,
  missing: "missing",
  within: "Each suggestion lies within the values that they span.",
  suggestion: "Suggestion",
  predicted: (metric: string) => `Predicted ${metric}`,
  range: "Likely range",
  best: "Best so far",
  copy: "Copy as",
  formats: { json: "JSON", flags: "Flags" },
  copied: "Copied:",
  copyByHand: "The browser refused the clipboard. Copy this:",
};
