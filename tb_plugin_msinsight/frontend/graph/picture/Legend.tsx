import { t } from "../../strings";
import { shortened, textWidth } from "./face";
import { largest, type Size } from "./geometry";
import type { Paint } from "./paint";

const [ROW, INDENT] = [17, 22];

export function legendSize({ legend }: Paint): Size {
  const widths = legend.map(({ label }) => textWidth(shortened(label), "type"));
  return { width: Math.ceil(INDENT + largest(widths)), height: legend.length * ROW };
}

/** An SVG of its own, on the page and in an export. */
export function Legend({ paint, x, y }: { paint: Paint; x?: number; y?: number }) {
  return (
    <svg
      class="picture-legend"
      role="img"
      aria-label={t.picture.legend}
      {...{ x, y }}
      {...legendSize(paint)}
      font-family={paint.theme.font}
      font-size={12}
    >
      {paint.legend.map(({ label, fill, stroke, marked }, row) => (
        <g key={label} transform={`translate(0 ${row * ROW})`}>
          <rect
            x={2}
            y={3}
            width={14}
            height={11}
            rx={3}
            {...{ fill, stroke }}
            stroke-width={marked ? 2.5 : 1}
          />
          <text x={INDENT} y={13} fill={paint.theme.text}>
            {shortened(label)}
          </text>
        </g>
      ))}
    </svg>
  );
}
