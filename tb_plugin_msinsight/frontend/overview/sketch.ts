export interface Point {
  step: number;
  value: number;
}

const MARGIN = 2;

/** SVG paths for a sparkline: the line, broken where a value is not finite, and a mark there. */
export function sketch(points: readonly Point[], width: number, height: number) {
  const finite = points.map(({ value }) => value).filter(Number.isFinite);
  const steps = points.map(({ step }) => step);
  const x = scale(steps, MARGIN, width - MARGIN);
  const y = scale(finite, height - MARGIN, MARGIN);
  let line = "";
  let marks = "";
  let penDown = false;
  for (const { step, value } of points) {
    if (!Number.isFinite(value)) marks += `M${x(step)} 0V${height}`;
    // "h0" leaves a dot, so a lone point shows.
    else line += penDown ? `L${x(step)} ${y(value)}` : `M${x(step)} ${y(value)}h0`;
    penDown = Number.isFinite(value);
  }
  return { line, marks };
}

function scale(values: readonly number[], from: number, to: number): (value: number) => string {
  // Halved, because the span of two huge values can overflow.
  const low = Math.min(...values) / 2;
  const span = Math.max(...values) / 2 - low;
  return (value) => (from + (to - from) * (span > 0 ? (value / 2 - low) / span : 0.5)).toFixed(1);
}
