/** The line above a chart: whatever the lines alone would not tell. */
import { toNumber } from "../../api/client";
import type { Curve } from "../../api/scalars";
import { formatNumber } from "../../lib/format";
import { t } from "../../strings";
import type { YFit } from "./chart/ranges";

export interface Note {
  text: string;
  hint: string;
  alarm?: boolean;
  onClick?(): void;
}

/** The most urgent first. */
export function notesOn(
  curves: readonly Curve[],
  fit: YFit,
  [outliersIgnored, toggleOutliers]: [boolean, () => void],
): Note[] {
  const s = t.scalars;
  const sum = (count: (curve: Curve) => number) => curves.reduce((n, c) => n + count(c), 0);
  const notes: Note[] = [];
  for (const kind of ["NaN", "Infinity", "-Infinity"] as const) {
    const count = sum((curve) => curve.nonfinite[kind]);
    const text = s.nonfinite(count, formatNumber(toNumber(kind)));
    if (count > 0) notes.push({ text, hint: s.nonfiniteHint, alarm: true });
  }
  if (fit.worstOutlier !== undefined) {
    const note = outliersIgnored
      ? { text: s.offScale(formatNumber(fit.worstOutlier, 3)), hint: s.offScaleHint }
      : { text: s.hideOutliers, hint: s.hideOutliersHint };
    notes.push({ ...note, onClick: toggleOutliers });
  }
  if (fit.notPositive) notes.push({ text: s.notPositive, hint: s.notPositiveHint });
  const restarts = sum((curve) => curve.restart_count);
  if (restarts > 0) notes.push({ text: s.restarts(restarts), hint: s.restartsHint });
  const total = sum((curve) => curve.total);
  const exact = curves.every((curve) => curve.exact);
  if (curves.length === 0) return notes;
  return [
    ...notes,
    exact
      ? { text: s.records(total), hint: s.exactHint }
      : { text: s.reduced(total), hint: s.reducedHint },
  ];
}
