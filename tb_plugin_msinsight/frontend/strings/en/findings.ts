export const findings = {
  title: "Findings",
  severities: { error: "Error", warning: "Warning", note: "Note" },
  show: "Show",
};
