import type { ErrorCurve } from "../../api/divergence";
import { formatInteger } from "../../lib/format";
import { t } from "../../strings";
import { markPath, STATUSES } from "./parts";
import { BOTTOM, entryTicks, HEIGHT, LEFT, passesOf, RIGHT, type Scales, TOP } from "./scales";

const LABEL_WIDTH = 110;

/** What stays still while the pointer moves. */
export function ErrorPlot(props: { curve: ErrorCurve; scales: Scales; width: number }) {
  const { curve, scales, width } = props;
  const { x, y, pitch } = scales;
  const first = curve.points.find(({ index }) => index === curve.first);
  const flipped = first && x(first.index) > width - LABEL_WIDTH;
  const tolerance = curve.points
    .filter((point) => point.tolerance)
    .map(({ index, tolerance }, i) => {
      const level = scales.level(tolerance ?? 0);
      return i ? `H${x(index) - pitch / 2}V${level}` : `M${LEFT} ${level}`;
    })
    .join("");
  return (
    <g>
      {passesOf(curve).map(({ backward, start, end }) => {
        const [left, size] = [x(start) - pitch / 2, (end - start) * pitch];
        const covered = first && Math.abs(x(first.index) - left - size / 2) < LABEL_WIDTH + 30;
        const place = covered && size > 4 * LABEL_WIDTH ? left + size - 40 : left + size / 2;
        return (
          <g key={start}>
            {backward && (
              <rect class="backward" x={left} width={size} y={0} height={HEIGHT - BOTTOM} />
            )}
            {size > 60 && !(covered && size <= 4 * LABEL_WIDTH) && (
              <text x={place} y={12} text-anchor="middle">
                {t.divergence.passes[backward ? "backward" : "forward"]}
              </text>
            )}
          </g>
        );
      })}
      {scales.ticks.map((tick) => (
        <g key={tick.label}>
          <path class="grid" d={`M${LEFT} ${tick.y}H${width - RIGHT}`} />
          <text x={LEFT - 6} y={tick.y + 4} text-anchor="end">
            {tick.label}
          </text>
        </g>
      ))}
      {entryTicks(curve, width).map((tick) => (
        <text key={tick} x={Math.min(x(tick - 1), width - 24)} y={HEIGHT - 5} text-anchor="middle">
          {formatInteger(tick)}
        </text>
      ))}
      {tolerance && <path class="tolerance" d={`${tolerance}H${width - RIGHT}`} />}
      {first && (
        <g class="first">
          <path d={`M${x(first.index)} ${TOP - 14}V${HEIGHT - BOTTOM}`} />
          <text
            x={x(first.index) + (flipped ? -5 : 5)}
            y={12}
            text-anchor={flipped ? "end" : "start"}
          >
            {t.divergence.first}
          </text>
        </g>
      )}
      {[...STATUSES].reverse().map((status) => (
        <path
          key={status}
          class={`divergence-mark is-${status}`}
          d={curve.points
            .filter((point) => point.status === status)
            .map((point) => markPath(status, x(point.index), y(point)))
            .join("")}
        />
      ))}
    </g>
  );
}
