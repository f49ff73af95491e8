import { t } from "../../strings";
import { shortened, textWidth } from "./face";
import { largest, type Size } from "./geometry";
import type { LegendEntry, Paint } from "./paint";

const [ROW, INDENT] = [17, 22];

export function legendSize({ legend }: Paint): Size {
  const widths = legend.map(({ label }) => textWidth(shortened(label), "type"));
  return { width: Math.ceil(INDENT + largest(widths)), height: legend.length * ROW };
}

/** A strip below the picture, so that it covers nothing. */
export function Legend({ paint }: { paint: Paint }) {
  return (
    <ul class="picture-legend" aria-label={t.picture.legend}>
      {paint.legend.map((entry) => (
        <li key={entry.label}>
          <svg width={INDENT} height={ROW} aria-hidden="true">
            <Sample entry={entry} />
          </svg>
          {shortened(entry.label)}
        </li>
      ))}
    </ul>
  );
}

/** A column, beside the picture in an export. */
export function SavedLegend({ paint, x, y }: { paint: Paint; x: number; y: number }) {
  return (
    <svg
      role="img"
      aria-label={t.picture.legend}
      {...{ x, y }}
      {...legendSize(paint)}
      font-family={paint.theme.font}
      font-size={12}
    >
      {paint.legend.map((entry, row) => (
        <g key={entry.label} transform={`translate(0 ${row * ROW})`}>
          <Sample entry={entry} />
          <text x={INDENT} y={13} fill={paint.theme.text}>
            {shortened(entry.label)}
          </text>
        </g>
      ))}
    </svg>
  );
}

function Sample({ entry: { fill, stroke, marked } }: { entry: LegendEntry }) {
  const outline = { stroke, "stroke-width": marked ? 2.5 : 1 };
  return <rect x={2} y={3} width={14} height={11} rx={3} fill={fill} {...outline} />;
}
