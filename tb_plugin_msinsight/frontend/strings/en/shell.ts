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

  nan: "NaN",
  infinity: "Inf",
  minusInfinity: "-Inf",
  justNow: "just now",
  byteUnits: ["B", "kB", "MB", "GB", "TB"],
  timeUnits: { day: "d", hour: "h", minute: "m", second: "s" },
};
