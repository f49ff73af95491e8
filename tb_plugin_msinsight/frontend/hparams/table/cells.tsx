import { formatNumber } from "../../lib/format";
import { t } from "../../strings";
import { RunLabel } from "../../widgets";
import { type Column, cellText } from "../columns";
import { sweep } from "../data";
import { StarCell } from "../notes";
import { competes, picked } from "../selection";
import { countWith, distinctValues, type Line, runsOf, spreadOf } from "./lines";

const LONG_NUMBER = 12;
export const FAILURES = ["diverged", "unfinished"] as const;

/** A metric's title says how it is taken from the curve, unless that is the last value. */
export function columnTitle({ name, metric }: Column): string {
  if (metric?.summary === "best") return t.sweepTable.best(name);
  return metric?.summary === "mean" ? t.sweepTable.mean(name, metric.last) : name;
}

/** A sampled 0.0017932873902656253 is rounded; the tooltip and the CSV have all of it. */
export function shortText(column: Column, row: number): string {
  const [value, text] = [column.values[row], cellText(column, row)];
  const long = typeof value === "number" && !Number.isInteger(value) && text.length > LONG_NUMBER;
  return long ? formatNumber(value) : text;
}

export const isPicked = (line: Line) => runsOf(line).every((run) => picked.value.includes(run));

export function StatusMark({ row }: { row: number }) {
  const status = sweep.value.statuses[row] ?? "ok";
  if (status === "ok") return null;
  return <span class={`badge sweep-${status}`}>{t.hparams.statuses[status]}</span>;
}

export function RunCell({ line }: { line: Line }) {
  const [run = "", ...others] = runsOf(line);
  return (
    <>
      <input
        type="checkbox"
        tabIndex={-1}
        aria-label={t.sweepTable.pick(run)}
        checked={isPicked(line)}
      />
      <StarCell run={run} />
      <RunLabel name={run} />
      {others.length ? (
        <span class="badge" title={others.join("\n")}>
          {t.sweepTable.seeds.more(others.length)}
        </span>
      ) : (
        <StatusMark row={line[0]} />
      )}
    </>
  );
}

export function SeedsCell({ line }: { line: Line }) {
  return (
    <>
      {countWith(line, "ok")}
      {FAILURES.filter((status) => countWith(line, status)).map((status) => (
        <span key={status} class={`badge sweep-failed sweep-${status}`}>
          {t.sweepTable.seeds.failed(countWith(line, status), t.hparams.statuses[status])}
        </span>
      ))}
    </>
  );
}

export function valueCell(line: Line, column: Column) {
  if (line.length > 1 && column.metric) return spreadCell(line, column);
  const values = distinctValues(line, column);
  const exact = values.map((value) => value ?? t.sweepTable.filter.missing).join(", ");
  const faint = column.metric ? !competes(line[0], column) : values[0] === null;
  return (
    <span class={faint ? "muted" : undefined} title={exact}>
      {values.length > 1 ? exact : shortText(column, line[0])}
    </span>
  );
}

function spreadCell(line: Line, column: Column) {
  const { count, mean, deviation } = spreadOf(line, column);
  return (
    <span title={t.sweepTable.seeds.spread(count)}>
      {mean === null ? t.hparams.missing : formatNumber(mean)}
      {deviation !== null && <span class="muted"> ± {formatNumber(deviation, 2)}</span>}
    </span>
  );
}
