import type { CurvePoint, Effect } from "../../api/advice";
import { formatNumber } from "../../lib/format";
import { t } from "../../strings";

const [WIDTH, HEIGHT] = [290, 140];
const [LEFT, RIGHT, TOP, BOTTOM] = [56, WIDTH - 8, 8, HEIGHT - 22];
const LETTER_WIDTH = 6;

interface Placed extends CurvePoint {
  x: number;
}

function spell({ value }: CurvePoint): string {
  if (value === null) return t.advice.missing;
  return typeof value === "number" ? formatNumber(value, 3) : String(value);
}

/** The numbers lie along an axis on the left; each other value has a slot on the right. */
function place({ curve, labels, log }: Effect) {
  const [line, slots] = curve.length > 1 ? [curve, labels] : [[], [...curve, ...labels]];
  const slot = (RIGHT - LEFT) / (line.length ? slots.length + 3 : slots.length);
  const split = RIGHT - slot * slots.length;
  const along = line.map(({ value }) => (log ? Math.log(Number(value)) : Number(value)));
  const [first = 0, last = 1] = [along[0], along.at(-1)];
  const x = (at = 0) => LEFT + 4 + ((at - first) / (last - first)) * (split - LEFT - 8);
  return {
    line: line.map((point, index): Placed => ({ ...point, x: x(along[index]) })),
    slots: slots.map((point, index): Placed => ({ ...point, x: split + slot * (index + 0.5) })),
    letters: Math.max(2, Math.floor(slot / LETTER_WIDTH)),
  };
}

const shorten = (text: string, letters: number) =>
  text.length > letters ? `${text.slice(0, letters - 1)}…` : text;

/** The ends of the axis, and the point nearest its middle if that has room for a label. */
function ticks(line: Placed[]): [Placed, "start" | "middle" | "end"][] {
  const [first, last] = [line[0], line.at(-1)];
  if (!first || !last) return [];
  const off = ({ x }: Placed) => Math.abs(x - (first.x + last.x) / 2);
  const middle = line.reduce((a, b) => (off(b) < off(a) ? b : a));
  const found: ReturnType<typeof ticks> = [
    [first, "start"],
    [last, "end"],
  ];
  return (last.x - first.x) / 2 - off(middle) > 65 ? [...found, [middle, "middle"]] : found;
}

interface Props {
  effect: Effect;
  metric: string;
  range: [number, number];
}

/** How the metric follows one parameter, with the others as the runs had them. */
export function Marginal({ effect, metric, range: [low, high] }: Props) {
  const { line, slots, letters } = place(effect);
  const y = (score: number) => BOTTOM - ((score - low) / (high - low || 1)) * (BOTTOM - TOP);
  const path = (key: "score" | "low" | "high") => line.map((p) => `${p.x},${y(p[key])}`);
  const title = t.advice.curve(metric, effect.name);
  return (
    <figure class="marginal">
      <figcaption title={title}>{title}</figcaption>
      <svg width={WIDTH} height={HEIGHT} role="img" aria-label={title}>
        {[low, (low + high) / 2, high].map((score) => (
          <g key={score}>
            <line class="marginal-grid" x1={LEFT} x2={RIGHT} y1={y(score)} y2={y(score)} />
            <text x={LEFT - 5} y={y(score) + 4} text-anchor="end">
              {formatNumber(score, 3)}
            </text>
          </g>
        ))}
        <polygon points={[...path("low"), ...path("high").reverse()].join(" ")} />
        <polyline points={path("score").join(" ")} />
        {ticks(line).map(([point, anchor]) => (
          <text key={anchor} x={point.x} y={HEIGHT - 6} text-anchor={anchor}>
            {spell(point)}
          </text>
        ))}
        {slots.map((point) => (
          <g key={point.x}>
            <path class="marginal-span" d={`M${point.x},${y(point.low)}V${y(point.high)}`} />
            <text x={point.x} y={HEIGHT - 6} text-anchor="middle">
              {shorten(spell(point), letters)}
            </text>
          </g>
        ))}
        {[...line, ...slots].map((point) => (
          <circle key={point.x} cx={point.x} cy={y(point.score)} r={3}>
            <title>{`${spell(point)}: ${formatNumber(point.score, 4)}`}</title>
          </circle>
        ))}
      </svg>
    </figure>
  );
}
