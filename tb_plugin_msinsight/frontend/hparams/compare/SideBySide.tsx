import { booleanCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Checkbox, Notice, RunLabel } from "../../widgets";
import { type Column, cellText } from "../columns";
import { metricColumns, sweep, target } from "../data";
import { categoryKey, competes, pickedRows, rankedRows } from "../selection";
import { columnTitle, StatusMark } from "../table";

const PIPELINE = "pipeline.";
const MAX_RUNS = 40;

const differencesOnly = urlSignal("differences", true, booleanCodec);

/** The rows to compare, and why these, unless they are just the picked ones. */
function chooseRows(): { rows: number[]; why?: string } {
  const s = t.sweepTable.compare;
  const picks = pickedRows.value;
  if (picks.length > MAX_RUNS)
    return { rows: picks.slice(0, MAX_RUNS), why: s.first(MAX_RUNS, picks.length) };
  if (picks.length > 1) return { rows: picks };
  const rows = [...new Set([...picks, ...rankedRows.value.slice(0, 2)])].slice(0, 2);
  const column = target.value;
  const ranked = column && rows.every((row) => competes(row, column));
  return { rows, why: picks.length ? s.withBest : ranked ? s.bestTwo : s.firstTwo };
}

export function SideBySide() {
  const s = t.sweepTable;
  const { rows, why } = chooseRows();
  if (rows.length < 2) return <Notice>{s.compare.tooFew}</Notice>;
  const { runs, parameters } = sweep.value;
  const settings = parameters.filter(({ name }) => !name.startsWith(PIPELINE));
  const pipeline = parameters.filter(({ name }) => name.startsWith(PIPELINE));
  return (
    <>
      <div class="sweep-compare-bar">
        <Checkbox
          label={s.compare.differences}
          checked={differencesOnly.value}
          onChange={(checked) => {
            differencesOnly.value = checked;
          }}
        />
        <span class="muted">{why}</span>
      </div>
      <div class="sweep-compare">
        <table aria-label={s.compare.title}>
          <thead>
            <tr>
              <th scope="col">{s.run}</th>
              {rows.map((row) => (
                <th key={row} scope="col">
                  <RunLabel name={runs[row] ?? ""} /> <StatusMark row={row} />
                </th>
              ))}
            </tr>
          </thead>
          <Section title={s.columns.metrics} columns={metricColumns.value} rows={rows} />
          <Section title={s.columns.parameters} columns={settings} rows={rows} />
          <Section title={s.compare.pipeline} columns={pipeline} rows={rows} prefix={PIPELINE} />
        </table>
      </div>
    </>
  );
}

interface SectionProps {
  title: string;
  columns: readonly Column[];
  rows: readonly number[];
  /** What the names begin with, and the title already says. */
  prefix?: string;
}

function Section({ title, columns, rows, prefix = "" }: SectionProps) {
  const held = columns.filter(({ values }) => rows.some((row) => values[row] !== null));
  if (held.length === 0) return null;
  const differs = ({ values }: Column) =>
    new Set(rows.map((row) => categoryKey(values[row]))).size > 1;
  const shown = differencesOnly.value ? held.filter(differs) : held;
  const same = held.length - shown.length;
  return (
    <tbody aria-label={title}>
      <tr class="sweep-compare-section">
        <th scope="rowgroup">{title}</th>
        <td colSpan={rows.length}>{same > 0 && t.sweepTable.compare.same(same)}</td>
      </tr>
      {shown.map((column) => (
        <tr key={column.key} class={differs(column) ? undefined : "muted"}>
          <th scope="row">{columnTitle(column).slice(prefix.length)}</th>
          <Cells column={column} rows={rows} />
        </tr>
      ))}
    </tbody>
  );
}

/** Marks a metric's best value, and each setting that is not the first run's. */
function Cells({ column, rows }: Pick<SectionProps, "rows"> & { column: Column }) {
  const { values, metric } = column;
  const scores = rows.filter((row) => competes(row, column)).map((row) => Number(values[row]));
  const best = metric?.goal === "max" ? Math.max(...scores) : Math.min(...scores);
  const first = categoryKey(values[rows[0] ?? 0]);
  return (
    <>
      {rows.map((row) => {
        const text = cellText(column, row);
        const wins = metric && competes(row, column) && values[row] === best;
        const changed = !metric && categoryKey(values[row]) !== first;
        return (
          <td key={row} title={String(values[row] ?? t.sweepTable.filter.missing)}>
            {wins ? <strong>{text}</strong> : changed ? <mark>{text}</mark> : text}
          </td>
        );
      })}
    </>
  );
}
