/** Where the error chart puts a point: a log scale, with a lane above and below for what has no logarithm. */
import { toNumber } from "../../api/client";
import type { ErrorCurve, Point } from "../../api/divergence";
import { formatNumber } from "../../lib/format";
import { t } from "../../strings";

export const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [176, 52, 12, 18, 20];
const LANE = 18;
const MOST_TICKS = 5;

export type Scales = ReturnType<typeof scalesOf>;

export function scalesOf({ points, start, end }: ErrorCurve, width: number) {
  const errorOf = ({ error }: Point) => (error === null ? Infinity : toNumber(error));
  const powers = points
    .flatMap((point) => [errorOf(point), point.tolerance ?? 0])
    .filter((value) => value > 0 && Number.isFinite(value))
    .map(Math.log10);
  const low = Math.floor(Math.min(...powers, -5) - 0.2);
  const high = Math.ceil(Math.max(...powers, low + 2));
  const unlike = points.some((point) => !Number.isFinite(errorOf(point)));
  const [top, floor] = [TOP + 6, HEIGHT - BOTTOM - 7];
  const [from, to] = [floor - LANE, unlike ? top + LANE : top];
  const pitch = (width - LEFT - RIGHT) / Math.max(1, end - start);

  const level = (value: number) => {
    if (!Number.isFinite(value)) return top;
    return value > 0 ? from + ((to - from) * (Math.log10(value) - low)) / (high - low) : floor;
  };
  const ticks = [{ y: floor, label: "0" }];
  const stride = Math.ceil((high - low + 1) / MOST_TICKS);
  for (let power = high; power >= low; power -= stride) {
    const y = from + ((to - from) * (power - low)) / (high - low);
    ticks.push({ y, label: power ? `1e${power}` : formatNumber(1) });
  }
  if (unlike) ticks.push({ y: top, label: t.divergence.unlike });
  return {
    ticks,
    level,
    pitch,
    x: (index: number) => Math.round((LEFT + (index - start + 0.5) * pitch) * 10) / 10,
    y: (point: Point) => Math.round(level(errorOf(point)) * 10) / 10,
    indexAt: (x: number) =>
      Math.min(end - 1, Math.max(start, start + Math.floor((x - LEFT) / pitch))),
  };
}

/** Stretches of one pass. A few calls made inside the other pass do not break one. */
export function passesOf({ points, start, end }: ErrorCurve) {
  const least = (end - start) / 25;
  const found: { backward: boolean; start: number }[] = [];
  for (const { phase, index } of points) {
    const backward = phase !== "forward";
    const last = found.at(-1);
    if (last?.backward === backward) continue;
    if (last && found.length > 1 && index - last.start < least) found.pop();
    else found.push({ backward, start: last ? index : start });
  }
  return found.map((each, i) => ({ ...each, end: found[i + 1]?.start ?? end }));
}

/** Round numbers of entries, counted from 1. */
export function entryTicks({ start, end }: ErrorCurve, width: number): number[] {
  const rough = Math.max(1, (end - start) / Math.max(1, width / 110));
  const unit = 10 ** Math.floor(Math.log10(rough));
  const stride = unit * ([1, 2, 5].find((each) => each * unit >= rough) ?? 10);
  const ticks = [];
  for (let at = Math.ceil((start + 1) / stride) * stride; at <= end; at += stride) ticks.push(at);
  return ticks;
}
