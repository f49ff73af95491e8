/** The runs that no other beats at both of two metrics. */
import type { Metric } from "../../api/hparams";
import { stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Notice, Select } from "../../widgets";
import { cellText, type NumberColumn } from "../columns";
import { asMetric, chosenMetrics, knownMetrics, metricColumns, metrics, sweep } from "../data";
import { competes, hovered, pickedRows, rows, togglePicked } from "../selection";
import { Legend } from "./Legend";
import { ScatterPlot } from "./ScatterPlot";

const MOST_LISTED = 200;
const GOALS = ["min", "max"] as const;
const secondName = urlSignal("sweepPareto", "", stringCodec);

/** The best at `first` comes first. Runs that tie in both are all on the front. */
function frontOf(first: NumberColumn, second: NumberColumn): number[] {
  const cost = ({ metric, values }: NumberColumn, row: number) =>
    (metric?.goal === "max" ? -1 : 1) * (values[row] ?? 0);
  const compare = (a: number, b: number) =>
    cost(first, a) - cost(first, b) || cost(second, a) - cost(second, b);
  const rivals = rows.value.filter((row) => competes(row, first) && competes(row, second));
  const front: number[] = [];
  for (const row of rivals.sort(compare)) {
    const last = front.at(-1);
    const unbeaten = last === undefined || cost(second, row) < cost(second, last);
    if (unbeaten || compare(row, last) === 0) front.push(row);
  }
  return front;
}

/** Makes a metric the second, and adds it to those on show if it is not among them. */
function oppose(name: string, changes?: Partial<Metric>): void {
  const shown = metrics.value;
  const info = knownMetrics.value.find((known) => known.name === name);
  if (!info) return;
  if (!shown.some((metric) => metric.name === name))
    chosenMetrics.value = [...shown, asMetric(info)];
  else if (changes)
    chosenMetrics.value = shown.map((m) => (m.name === name ? { ...m, ...changes } : m));
  secondName.value = name;
}

export function Pareto() {
  const [first, ...others] = metricColumns.value;
  if (!first || knownMetrics.value.length < 2) return <Notice>{t.sweepPlots.needsMetrics}</Notice>;
  const second = others.find(({ name }) => name === secondName.value) ?? others[0];
  const names = knownMetrics.value.map(({ name }) => name).filter((name) => name !== first.name);
  const options = names.map((name) => ({ value: name, label: name }));
  const front = second ? frontOf(first, second) : [];
  return (
    <div class="plot">
      <div class="plot-bar">
        <Select
          label={t.sweepPlots.second}
          value={second?.name ?? ""}
          options={second ? options : [{ value: "", label: t.sweepPlots.choose }, ...options]}
          onChange={oppose}
        />
        {second?.metric && (
          <Select
            label={t.sweepPlots.secondGoal(second.name)}
            hideLabel
            value={second.metric.goal}
            options={GOALS.map((value) => ({ value, label: t.hparams.goals[value] }))}
            onChange={(goal) => oppose(second.name, { goal })}
          />
        )}
        <span class="plot-hint">{t.sweepPlots.boxHint}</span>
        <Legend marks="points" />
      </div>
      {second ? (
        <div class="pareto">
          <ScatterPlot x={second} y={first} front={front} />
          <FrontList front={front} columns={[first, second]} />
        </div>
      ) : (
        <Notice>{t.sweepPlots.chooseSecond}</Notice>
      )}
    </div>
  );
}

function FrontList({ front, columns }: { front: readonly number[]; columns: NumberColumn[] }) {
  if (!front.length) return <Notice>{t.sweepPlots.noFront}</Notice>;
  const hover = (row?: number) => () => {
    hovered.value = row;
  };
  return (
    <div class="pareto-list">
      <table>
        <caption>{t.sweepPlots.front(front.length)}</caption>
        <thead>
          <tr>
            <th>{t.sweepPlots.run}</th>
            {columns.map(({ key, name }) => (
              <th key={key}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody onPointerLeave={hover()}>
          {front.slice(0, MOST_LISTED).map((row) => (
            <tr
              key={row}
              data-hovered={row === hovered.value || undefined}
              onPointerEnter={hover(row)}
            >
              <td>
                <button
                  type="button"
                  aria-pressed={pickedRows.value.includes(row)}
                  onClick={() => togglePicked(row)}
                >
                  {sweep.value.runs[row]}
                </button>
              </td>
              {columns.map((column) => (
                <td key={column.key}>{cellText(column, row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {front.length > MOST_LISTED && (
        <p class="muted">{t.sweepPlots.more(front.length - MOST_LISTED)}</p>
      )}
    </div>
  );
}
