/** Findings lead to places in the same page. */
import { stringCodec, urlSignal } from "../state/url";
import { type PlacedFinding, report } from "./data";

export const chartId = (position: number) => `chart-${position}`;
export const jobId = (position: number) => `job-${position}`;

/** The element that a link has just asked for. */
const wanted = urlSignal("reveal", "", stringCodec);

function linkOf({ chart, span, job, step }: PlacedFinding): Record<string, string> {
  if (chart === null) return job === null ? {} : { reveal: jobId(job) };
  const id = chartId(chart);
  const steps = step !== null && span && span[0] < span[1] ? span.join(",") : "";
  const whole = { [`zoom.y.${id}`]: "", [`ignoreOutliers.${id}`]: "0" };
  return { reveal: id, axis: "step", [`zoom.step.${id}`]: steps, ...whole };
}

export const findings = report.findings.map((finding) => ({ ...finding, link: linkOf(finding) }));

export function followReveals(): void {
  wanted.subscribe((id) => {
    const element = id && document.getElementById(id);
    if (!element) return;
    element.scrollIntoView({ block: "nearest" });
    element.focus({ preventScroll: true });
    queueMicrotask(() => {
      wanted.value = "";
    });
  });
}
