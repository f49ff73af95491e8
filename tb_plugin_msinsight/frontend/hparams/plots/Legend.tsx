import { formatNumber } from "../../lib/format";
import { t } from "../../strings";
import { sweep, target } from "../data";
import { allRows } from "../selection";
import { rampColor, ranking } from "./colors";

/** `scores` go from the best to the worst. */
export function Ramp({ scores }: { scores: readonly number[] }) {
  const [best, worst, name] = [scores[0], scores.at(-1), target.value?.name];
  if (best === undefined || worst === undefined || name === undefined) return null;
  const stops = [0, 1 / 3, 2 / 3, 1].map(rampColor).join();
  return (
    <span title={t.sweepPlots.ramp(name)}>
      {`${t.sweepPlots.best} ${formatNumber(best, 4)}`}
      <i class="plot-ramp" style={{ background: `linear-gradient(to right, ${stops})` }} />
      {`${formatNumber(worst, 4)} ${t.sweepPlots.worst}`}
    </span>
  );
}

const KEYS = {
  lines: { diverged: "– – –", unfinished: "· · · ·", unscored: "——" },
  points: { diverged: "✕", unfinished: "○", unscored: "●" },
};

/** Explains the colours, and those marks that some run has. */
export function Legend({ marks }: { marks: keyof typeof KEYS }) {
  const kindOf = (row: number) => {
    const status = sweep.value.statuses[row];
    const unscored = target.value && !Number.isFinite(target.value.values[row]);
    return status === "ok" && unscored ? "unscored" : status;
  };
  const present = new Set(allRows.value.map(kindOf));
  const labels = { ...t.hparams.statuses, unscored: t.sweepPlots.unscored };
  const kinds = (["diverged", "unfinished", "unscored"] as const).filter((k) => present.has(k));
  return (
    <div class="plot-legend">
      <Ramp scores={ranking.value.sorted} />
      {kinds.map((kind) => (
        <span key={kind}>
          <b class={`plot-${kind}`}>{KEYS[marks][kind]}</b>
          {labels[kind]}
        </span>
      ))}
    </div>
  );
}
