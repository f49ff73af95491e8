/** The SVG of a chart of histograms. Colour comes from `currentcolor`. */
import type { Histogram } from "../../api/media";
import { hasNonFinite, type Layout, type Point } from "./layout";

const path = (points: Point[]) =>
  points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" ");

export function Axes({ layout: { box, x, y } }: { layout: Layout }) {
  return (
    <g class="histogram-axes">
      {x.ticks.map(({ value, label }) => (
        <g key={value} transform={`translate(${x.scale(value)} 0)`}>
          <line y1={box.top} y2={box.bottom + 4} />
          <text y={box.bottom + 16} text-anchor="middle">
            {label}
          </text>
        </g>
      ))}
      {y.ticks.map(({ value, label }) => (
        <g key={value} transform={`translate(0 ${y.scale(value)})`}>
          <line x1={box.left - 4} x2={box.right} />
          <text x={box.left - 9} dy="0.32em" text-anchor="end">
            {label}
          </text>
        </g>
      ))}
    </g>
  );
}

/** A histogram's outline, from where its first values lie to where its last do. */
export function outline(layout: Layout, histogram: Histogram): string {
  const first = histogram.counts.findIndex((count) => count > 0);
  if (first < 0) return "";
  const last = histogram.counts.findLastIndex((count) => count > 0);
  const tops = histogram.counts.map((_, bucket) => layout.point(histogram, bucket));
  const base = layout.base(histogram);
  const half = (layout.box.right - layout.box.left) / tops.length / 2;
  const foot = (bucket: number, side: number): Point => [(tops[bucket]?.[0] ?? 0) + side, base];
  return path([foot(first, -half), ...tops.slice(first, last + 1), foot(last, half)]);
}

export function Outlines({ layout }: { layout: Layout }) {
  const count = layout.histograms.length;
  return (
    <g class={`histogram-${layout.mode}`}>
      {layout.histograms.map((histogram, at) => (
        <polyline
          key={at}
          class={histogram.replaced ? "replaced" : "current"}
          style={{ "--recency": (at + 1) / count }}
          points={outline(layout, histogram)}
        />
      ))}
    </g>
  );
}

/** Percentiles pair up from the outside in; the one left in the middle is the median. */
export function Bands({ layout, percents }: { layout: Layout; percents: number[] }) {
  const median = percents.length >> 1;
  const line = (stretch: Histogram[], percentile: number) =>
    stretch.flatMap((histogram): Point[] => {
      const [x, y] = [
        layout.base(histogram),
        layout.value(histogram.percentiles?.[percentile] ?? 0),
      ];
      return (stretch.length > 1 ? [0] : [-4, 4]).map((offset) => [x + offset, y]);
    });
  return (
    <g class="histogram-bands">
      {finiteStretches(layout.histograms).map((stretch, at) => (
        <g key={at}>
          {percents.slice(0, median).map((percent, lower) => (
            <polygon
              key={percent}
              points={path([
                ...line(stretch, lower),
                ...line(stretch, percents.length - 1 - lower).reverse(),
              ])}
            />
          ))}
          <polyline points={path(line(stretch, median))} />
        </g>
      ))}
    </g>
  );
}

/** A step without finite values leaves a gap. */
function finiteStretches(histograms: Histogram[]): Histogram[][] {
  const stretches: Histogram[][] = [[]];
  for (const histogram of histograms) {
    if (histogram.percentiles) stretches.at(-1)?.push(histogram);
    else stretches.push([]);
  }
  return stretches.filter((stretch) => stretch.length > 0);
}

const CROSS = "M-3.5-3.5l7 7m0-7l-7 7";
const ARROWHEAD = "M0-3.5l5 3.5l-5 3.5z";

/** A cross for NaN and infinities; an arrowhead where values leave the chart. */
export function Marks({ layout }: { layout: Layout }) {
  const { box } = layout;
  const upright = layout.mode === "bands";
  const [lowEnd, highEnd] = upright ? [box.bottom, box.top] : [box.left, box.right];
  const place = (histogram: Histogram, along: number, turn: number) => {
    const base = layout.base(histogram);
    return upright
      ? `translate(${base} ${along}) rotate(${turn - 90})`
      : `translate(${along} ${base}) rotate(${turn})`;
  };
  const crossAt = upright ? box.top + 5 : box.right + 13;
  return (
    <g class="histogram-marks">
      {layout.histograms.map((h, at) => (
        <g key={at} opacity={h.replaced ? 0.35 : 1}>
          {h.below > 0 && <path class="beyond" d={ARROWHEAD} transform={place(h, lowEnd, 180)} />}
          {h.above > 0 && <path class="beyond" d={ARROWHEAD} transform={place(h, highEnd, 0)} />}
          {hasNonFinite(h) && (
            <path class="non-finite" d={CROSS} transform={place(h, crossAt, 0)} />
          )}
        </g>
      ))}
    </g>
  );
}
