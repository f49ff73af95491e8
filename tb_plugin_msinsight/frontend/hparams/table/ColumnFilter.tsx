/** A column's filter, which is also its brush in the plots. */
import { formatInteger, formatNumber } from "../../lib/format";
import { compareText } from "../../lib/sort";
import { t } from "../../strings";
import type { Cell, Column } from "../columns";
import { allRows, categoryKey, type Filter, filters, setFilter } from "../selection";
import { Choices, including, Menu, useSearch } from "./Menu";

/** Stands for an open end, since JSON in the URL has no infinity. */
const OPEN = Number.MAX_VALUE;
/** Up to this many different numbers are also offered one by one. */
const FEW = 12;
const CHIP_VALUES = 3;

const labelOf = (key: string) => (key ? String(key).slice(1) : t.sweepTable.filter.missing);

export function describeFilter(name: string, filter: Filter): string {
  const s = t.sweepTable.filter;
  if ("among" in filter) {
    const values = filter.among.slice(0, CHIP_VALUES).map(labelOf);
    return s.among(name, values.length ? values : [s.nothing], filter.among.length - CHIP_VALUES);
  }
  const [low, high] = filter.range;
  if (high === OPEN) return `${name} ≥ ${formatNumber(low)}`;
  return `${low === -OPEN ? "" : `${formatNumber(low)} ≤ `}${name} ≤ ${formatNumber(high)}`;
}

export function FilterButton({ column }: { column: Column }) {
  return (
    <Menu
      icon="filter"
      label={t.sweepTable.filter.open(column.name)}
      active={column.key in filters.value}
    >
      <FilterPanel column={column} />
    </Menu>
  );
}

/** How many runs have each value; numbers first, and missing last. */
function tally(column: Column): [Cell, number][] {
  const counts = new Map<Cell, number>();
  for (const row of allRows.value) {
    const value = column.values[row] ?? null;
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const rank = (value: Cell) => (value === null ? 2 : Number.isFinite(value) ? 0 : 1);
  return [...counts].sort(
    ([a], [b]) =>
      rank(a) - rank(b) || (rank(a) ? compareText(`${a}`, `${b}`) : Number(a) - Number(b)),
  );
}

function FilterPanel({ column }: { column: Column }) {
  const [search, searchBox] = useSearch(t.sweepTable.filter.search);
  const counts = tally(column);
  const filter = filters.value[column.key];
  const range = filter && "range" in filter ? filter.range : undefined;
  const inRange = (value: Cell) =>
    !range || (typeof value === "number" && value >= range[0] && value <= range[1]);
  const kept = new Set(
    filter && "among" in filter
      ? filter.among
      : counts.filter(([value]) => inRange(value)).map(([value]) => categoryKey(value)),
  );
  const choices = counts.map(([value, count]) => {
    const key = categoryKey(value);
    return { key, label: labelOf(key), remark: formatInteger(count), checked: kept.has(key) };
  });
  const choose = (keys: string[], checked: boolean) => {
    const among = new Set(including([...kept], keys, checked));
    const everything = choices.every(({ key }) => among.has(key));
    setFilter(column.key, everything ? undefined : { among: [...among] });
  };
  const numeric = column.kind === "number";
  const numbers = counts.map(([value]) => value).filter(Number.isFinite);
  return (
    <>
      {numeric && (
        <Range columnKey={column.key} range={range} extent={[numbers[0], numbers.at(-1)]} />
      )}
      {!numeric && counts.length > FEW && searchBox}
      {(!numeric || counts.length <= FEW) && (
        <Choices title={column.name} choices={choices} search={search} onChange={choose} />
      )}
    </>
  );
}

interface RangeProps {
  columnKey: string;
  range: [number, number] | undefined;
  extent: (Cell | undefined)[];
}

function Range({ columnKey, range, extent }: RangeProps) {
  const s = t.sweepTable.filter;
  const ends = range ?? [-OPEN, OPEN];
  const change = (end: number, typed: number) => {
    const [low, high] = end
      ? [ends[0], Number.isNaN(typed) ? OPEN : typed]
      : [Number.isNaN(typed) ? -OPEN : typed, ends[1]];
    setFilter(columnKey, low === -OPEN && high === OPEN ? undefined : { range: [low, high] });
  };
  return (
    <div class="sweep-range">
      {[s.from, s.to].map((label, end) => (
        <label key={label} class="field">
          <span class="field-label">{label}</span>
          <input
            type="number"
            step="any"
            placeholder={String(extent[end] ?? "")}
            defaultValue={Math.abs(ends[end] ?? OPEN) === OPEN ? "" : String(ends[end])}
            onChange={(event) => change(end, event.currentTarget.valueAsNumber)}
          />
        </label>
      ))}
    </div>
  );
}
