/** The target over a grid of two parameters. */
import { batch } from "@preact/signals";
import { formatNumber } from "../../lib/format";
import { enumCodec, stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Notice, Select } from "../../widgets";
import type { NumberColumn } from "../columns";
import { target } from "../data";
import { allRows, competes, filters, hovered, rowsDespite, setFilter } from "../selection";
import type { Axis, Slot } from "./axis";
import { binFilter, binFinder, binsOf } from "./bins";
import { ColumnSelect, varying } from "./choices";
import { inkOn, rampColor, rank } from "./colors";
import { Ramp } from "./Legend";
import { AxisTitle, axisOf } from "./scales";

const AGGREGATES = ["best", "mean"] as const;
const xKey = urlSignal("sweepHeatX", "", stringCodec);
const yKey = urlSignal("sweepHeatY", "", stringCodec);
const aggregate = urlSignal("sweepHeatCell", "best", enumCodec(AGGREGATES));

interface Cell {
  bins: readonly (readonly [Axis, Slot])[];
  rows: readonly number[];
  /** How many of its runs compete. Only those make the score. */
  scored: number;
  score: number | undefined;
}

function summarise(rows: readonly number[], metric: NumberColumn) {
  const scores = rows.filter((row) => competes(row, metric)).map((row) => metric.values[row] ?? 0);
  const mean = scores.reduce((sum, score) => sum + score / scores.length, 0);
  const score = aggregate.value === "mean" && scores.length ? mean : rank(scores).sorted[0];
  return { rows, scored: scores.length, score };
}

/** Filters on the two parameters are left out, so the other cells stay after a click on one. */
function gridOf(across: Axis, up: Axis, metric: NumberColumn) {
  const runs = allRows.value.length;
  const [xs, ys] = [binsOf(across, runs), binsOf(up, runs).reverse()];
  const [xOf, yOf] = [binFinder(across, xs), binFinder(up, ys)];
  const members = ys.map(() => xs.map((): number[] => []));
  for (const row of rowsDespite([across.column.key, up.column.key])) {
    members[yOf(row)]?.[xOf(row)]?.push(row);
  }
  const cellAt = (x: Slot, y: Slot, rows: number[] = []): Cell => ({
    bins: [
      [across, x],
      [up, y],
    ],
    ...summarise(rows, metric),
  });
  const lines = ys.map((y, j) => ({ y, cells: xs.map((x, i) => cellAt(x, y, members[j]?.[i])) }));
  return { xs, lines, ...rank(lines.flatMap(({ cells }) => cells.flatMap((c) => c.score ?? []))) };
}

export function Heat() {
  const [metric, among] = [target.value, varying.value];
  const x = among.find(({ key }) => key === xKey.value) ?? among.find((c) => c.key !== yKey.value);
  const others = among.filter((column) => column !== x);
  const y = others.find(({ key }) => key === yKey.value) ?? others[0];
  if (!metric) return <Notice>{t.sweepPlots.needsTarget}</Notice>;
  if (!x || !y) return <Notice>{t.sweepPlots.needsParameters}</Notice>;
  const { xs, lines, sorted, shares } = gridOf(axisOf(x), axisOf(y), metric);
  return (
    <div class="plot">
      <div class="plot-bar">
        <ColumnSelect label={t.sweepPlots.y} choice={yKey} shown={y} among={others} />
        <ColumnSelect label={t.sweepPlots.x} choice={xKey} shown={x} among={among} />
        <Select
          label={t.sweepPlots.cell}
          value={aggregate.value}
          options={AGGREGATES.map((value) => ({ value, label: t.sweepPlots.aggregates[value] }))}
          onChange={(value) => {
            aggregate.value = value;
          }}
        />
        <span class="plot-hint">{t.sweepPlots.cellHint}</span>
        <div class="plot-legend">
          <Ramp scores={sorted} />
        </div>
      </div>
      <div class="heat">
        <AxisTitle axis={axisOf(y)} place="corner" />
        <div
          class="heat-grid"
          style={{
            gridTemplateColumns: `auto repeat(${xs.length}, minmax(84px, 220px))`,
            gridTemplateRows: `repeat(${lines.length}, minmax(22px, 1fr)) auto`,
          }}
        >
          {lines.flatMap(({ y: bin, cells }) => [
            <BinLabel key={bin.at} bin={bin} side="left" />,
            ...cells.map((cell, index) => (
              <HeatCell
                key={`${bin.at} ${index}`}
                cell={cell}
                share={shares.get(cell.score ?? NaN)}
              />
            )),
          ])}
          <span />
          {xs.map((bin) => (
            <BinLabel key={bin.at} bin={bin} side="bottom" />
          ))}
        </div>
        <AxisTitle axis={axisOf(x)} place="bottom" />
      </div>
    </div>
  );
}

function BinLabel({ bin, side }: { bin: Slot; side: "left" | "bottom" }) {
  return (
    <span class={`heat-label heat-${side}`} title={bin.label}>
      {bin.label}
    </span>
  );
}

function HeatCell({ cell, share }: { cell: Cell; share: number | undefined }) {
  const { bins, rows, scored, score } = cell;
  const place = bins.map(([axis, bin]) => `${axis.column.name} ${bin.label}`).join(", ");
  if (!rows.length) return <span class="heat-empty" title={`${place}: ${t.sweepPlots.empty}`} />;
  const own = bins.map(([axis, bin]) => [axis.column.key, binFilter(axis, bin)] as const);
  const chosen = own.every(([key, f]) => JSON.stringify(filters.value[key]) === JSON.stringify(f));
  const toggle = () =>
    batch(() => {
      for (const [key, filter] of own) setFilter(key, chosen ? undefined : filter);
    });
  const value = score === undefined ? t.sweepPlots.unscored : formatNumber(score, 4);
  const runs =
    scored && scored < rows.length
      ? t.sweepPlots.someScored(scored, rows.length)
      : t.sweepPlots.runs(rows.length);
  return (
    <button
      type="button"
      class={share === undefined ? "heat-cell heat-failed" : "heat-cell"}
      style={share === undefined ? {} : { background: rampColor(share), color: inkOn(share) }}
      title={place}
      aria-label={`${place}: ${value}, ${runs}`}
      aria-pressed={chosen}
      data-hovered={rows.includes(hovered.value ?? -1) || undefined}
      onClick={toggle}
    >
      <strong>{value}</strong> <small>{runs}</small>
    </button>
  );
}
