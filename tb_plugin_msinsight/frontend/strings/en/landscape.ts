export const landscape = {
  title: "Landscape",
  loading: "Loading landscapes…",
  noneSelected: (run: string) => `No selected run has a landscape. Select one such as ${run}.`,
  view: "View",
  views: { contour: "Contours", heat: "Heat map", "3d": "3-D" },
  interval: "Interval",
  lastTraining: "Each run's last training interval",
  eachResult: "Around each run's result",
  trainingFrom: (first: string, last: string) => `Training, ${first} to ${last}`,
  resultAt: (at: string) => `Around the result at ${at}`,
  lacking: (runs: number) =>
    runs === 1
      ? "1 selected run has no landscape for this interval."
      : `${runs} selected runs have no landscape for this interval.`,
  layout: "Layout",
  layouts: { tiled: "Tiled", overlaid: "Overlaid" },
  firstRun: "First run",
  secondRun: "Second run",
  ownPlanes: "Each run has its own two directions: compare depth and shape, not position.",
  heatAndLines: "Colours show the first run, and white lines the second.",
  pages: "Pages of landscapes",
  colors: "Colours",
  palettes: { viridis: "Viridis", magma: "Magma", coolwarm: "Blue to red", grey: "Grey" },
  log: "Log scale",
  sameScale: "Same scale for all",
  contours: "Contour lines",
  lighting: "Lighting",
  resetCamera: "Reset the camera",
  dragHint: "Drag to rotate; Ctrl and the wheel zoom.",
  path: "Training path",
  play: "Play the path",
  pause: "Pause",
  pathPoint: "Point on the path",
  epoch: (number: string) => `Epoch ${number}`,
  step: (number: string) => `Step ${number}`,
  point: (number: string) => `Point ${number}`,
  endPoint: "End point",
  direction: (number: number) => `Direction ${number}`,
  loss: "Loss",
  lossIs: (loss: string) => `Loss ${loss}`,
  download: "Download as PNG",
  plot: (runs: string) => `Loss landscape of ${runs}`,
  flatKeys: "Arrow keys read the grid's losses.",
  solidKeys: "Arrow keys rotate, plus and minus zoom, Home resets.",
  pca: "PCA directions",
  random: "Random directions",
  thinned: (columns: number, rows: number) => `drawn at ${columns} × ${rows}`,
  endLoss: (loss: string) => `★ end point, loss ${loss}`,
  nonfinite: (count: string) => `NaN or infinite, left blank: ${count}`,
  pathDamaged: "its path is damaged and left out",
  nothingFinite:
    "Every loss here is NaN or infinite. Compute the landscape from before the run diverged.",
  empty: {
    title: "No loss landscape yet",
    what:
      "A landscape shows the loss over a plane through the model's weights, and the path that " +
      "training took across it. Keep checkpoints while training, then compute it from them.",
    mindsporeCode: `from tb_plugin_msinsight.collector import SummaryCollector, SummaryLandscape

options = {"landscape_size": 40, "unit": "epoch", "intervals": [[1, 2, 3, 4, 5]]}
specified = {"collect_landscape": options}
collector = SummaryCollector("logs/run1", collect_specified_data=specified)
model.train(5, dataset, callbacks=[collector])

# callback_fn returns the model, network, dataset and metrics.
SummaryLandscape("logs/run1").gen_landscapes_with_multi_process(callback_fn)`,
    pytorchCode: `from tb_plugin_msinsight.collector import Snapshots, loss_landscape

snapshots = Snapshots(model)
for epoch in range(1, 11):
    train_one_epoch()
    snapshots.take(epoch)
loss_landscape(model, loader, "logs/run1", loss_fn, snapshots=snapshots, unit="epoch")`,
  },
};
