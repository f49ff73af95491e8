import { count } from "./count";

export const shell = {
  noAnswer: "The server does not answer.",
  httpError: (status: number) => `The server answered with status ${status}.`,
  loading: "Loading…",
  invalidRegex: "Not a regular expression; matched as plain text.",
  exactValue: (label: string) => `${label}, exact value`,
  pin: "Pin",
  unpin: "Unpin",
  fullScreen: "Full screen",
  exitFullScreen: "Exit full screen",
  crashed: (name: string, cause: string) => `${name} could not be shown: ${cause}`,
  tryAgain: "Try again",
  previousPage: "Previous page",
  nextPage: "Next page",
  pageRange: (first: number, last: number, total: number) =>
    `${count(first)}–${count(last)} of ${count(total)}`,

  views: "Views",
  lookingForRuns: "Looking for runs…",
  reading: (done: string, total: string) => `Reading logs: ${done} of ${total}`,
  problemCount: (problems: number) => count(problems, "problem"),
  retrying: (cause: string) => `${cause} What you see may be out of date. Trying again…`,

  runSelector: "Run selector",
  runs: "Runs",
  filterRuns: "Filter runs (regex)",
  selectedCount: (selected: number, total: number) => `${count(selected)} of ${count(total)}`,
  all: "All",
  none: "None",
  only: "only",
  onlyHint: "Show only this run (Enter)",
  recolorHint: "Give it another colour (C)",
  runKeys: "Space selects a run, Enter shows only it, C gives it another colour.",
  limited: (limit: number) =>
    `The ${limit} most recently updated runs are selected. Filter, or choose All, to see others.`,
  notRead: "not read yet",
  readingSelected: "The selected runs are being read.",
  noMatchingRuns: "No run matches the filter.",
  noSelectedRuns: "No run is selected.",

  empty: {
    title: "No runs found",
    lookedIn: "Insight looked for MindSpore summaries and tfevents files in and below:",
    noLogdir: "TensorBoard was started without a log directory. Give it one with --logdir.",
    howTo: "Record some, and they appear here by themselves.",
    mindspore: "MindSpore",
    mindsporeCode: (directory: string) =>
      [
        "from mindspore import SummaryCollector",
        "",
        `collector = SummaryCollector(${directory})`,
        "model.train(epochs, dataset, callbacks=[collector])",
      ].join("\n"),
    pytorch: "PyTorch",
    pytorchCode: (directory: string) =>
      [
        "from torch.utils.tensorboard import SummaryWriter",
        "",
        `writer = SummaryWriter(${directory})`,
        'writer.add_scalar("loss", loss.item(), step)',
      ].join("\n"),
  },

  nan: "NaN",
  infinity: "Inf",
  minusInfinity: "-Inf",
  justNow: "just now",
  byteUnits: ["B", "kB", "MB", "GB", "TB"],
  memoryUnits: ["B", "KiB", "MiB", "GiB", "TiB"],
  timeUnits: { day: "d", hour: "h", minute: "m", second: "s" },
};
