export const steps = {
  title: "Step timing",
  loading: "Reading the profile…",
  none:
    "No selected run holds step times. SummaryCollector and watch record them; output of " +
    "MindSpore's, PyTorch's and Ascend's profilers is read from the log directory too.",
  job: "Job",
  jobLabel: ({ name, format, age }: { name: string; format: string; age: number }) =>
    `${name} · ${format}${age ? ` · ${age} before the latest` : ""}`,
  rank: "Rank",
  view: "View",
  chosenStep: (step: number) => `Step ${step}`,
  allSteps: "Show all steps",
};
