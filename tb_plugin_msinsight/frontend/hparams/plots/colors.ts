/** Colour follows a run's rank, not its score, so one outlier cannot use up the ramp. */
import { computed } from "@preact/signals";
import { dark, themeColor } from "../../state/theme";
import { blend, type Rgb } from "../../widgets/heatmap/colors";
import { sweep, target } from "../data";
import { allRows, competes } from "../selection";

/** Best first. Lightness alone orders them, and the best stands out most from the page. */
const LIGHT: Rgb[] = [
  [58, 20, 110],
  [44, 104, 160],
  [44, 168, 140],
  [196, 208, 70],
];
const DARK: Rgb[] = [
  [253, 231, 60],
  [96, 204, 120],
  [48, 146, 168],
  [98, 90, 176],
];

/** 0 is the best and 1 the worst. */
export function rampColor(share: number): string {
  const channels = blend(dark.value ? DARK : LIGHT, share).map(Math.round);
  return `rgb(${channels.join(" ")})`;
}

/** Text that can be read on `rampColor(share)`. */
export const inkOn = (share: number) =>
  share < (dark.value ? 0.8 : 0.5) === dark.value ? "#000" : "#fff";

/** The target's scores from the best to the worst, and each one's share of that ranking. */
export function rank(scores: readonly number[]) {
  const sign = target.value?.metric?.goal === "max" ? -1 : 1;
  const sorted = [...new Set(scores)].sort((a, b) => sign * (a - b));
  const last = Math.max(1, sorted.length - 1);
  return { sorted, shares: new Map(sorted.map((score, place) => [score, place / last])) };
}

export const ranking = computed(() => {
  const column = target.value;
  const scored = column ? allRows.value.filter((row) => competes(row, column)) : [];
  return rank(scored.map((row) => column?.values[row] ?? 0));
});

/** By row. */
export const rowColors = computed(() => {
  const [failed, muted] = [themeColor("--error"), themeColor("--text-muted")];
  return sweep.value.statuses.map((status, row) => {
    if (status === "diverged") return failed;
    const share = target.value ? ranking.value.shares.get(target.value.values[row] ?? NaN) : 0;
    return status === "ok" && share !== undefined ? rampColor(share) : muted;
  });
});
