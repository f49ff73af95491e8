/** The table's columns, and its lines in the order shown. */
import { computed } from "@preact/signals";
import { type Sort, sortCodec, sortRows } from "../../lib/sort";
import { urlSignal } from "../../state/url";
import { t } from "../../strings";
import type { Column as TableColumn } from "../../widgets";
import type { Column } from "../columns";
import { sweep, target } from "../data";
import { NoteCell, noteOf } from "../notes";
import { shownColumns } from "../selection";
import { FilterButton } from "./ColumnFilter";
import { columnTitle, FAILURES, RunCell, SeedsCell, shortText, valueCell } from "./cells";
import { countWith, groupSeeds, type Line, lines, spreadOf } from "./lines";

/** Widths are estimated, in pixels, from the text of this many rows. */
const SAMPLE = 100;
const CHARACTER = 7.3;
const WIDEST = 260;
const ROOM = { cell: 26, header: 62, spread: 70, runControls: 88, status: 76, seeds: 80 };

const widthOf = (texts: readonly string[]) =>
  Math.min(WIDEST, CHARACTER * Math.max(3, ...texts.map((text) => text.length)));
const pixels = (width: number) => `${Math.ceil(width)}px`;
const leader = (line: Line) => sweep.value.runs[line[0]] ?? "";

function sortValue(line: Line, column: Column): string | number | null {
  if (column.metric) return spreadOf(line, column).mean;
  const value = column.values[line[0]] ?? null;
  return typeof value === "boolean" ? String(value) : value;
}

function valueColumn(column: Column): TableColumn<Line> {
  const title = columnTitle(column);
  const texts = column.values.slice(0, SAMPLE).map((_, row) => shortText(column, row));
  const spread = column.metric && groupSeeds.value ? ROOM.spread : 0;
  return {
    key: column.key,
    title,
    width: pixels(Math.max(widthOf([title]) + ROOM.header, widthOf(texts) + ROOM.cell + spread)),
    numeric: column.kind === "number",
    action: <FilterButton column={column} />,
    render: (line) => valueCell(line, column),
    sortValue: (line) => sortValue(line, column),
  };
}

function runColumn(): TableColumn<Line> {
  const { runs, statuses } = sweep.value;
  const marked = groupSeeds.value || statuses.some((status) => status !== "ok");
  const names = widthOf([...runs.slice(0, SAMPLE), ...runs.slice(-SAMPLE)]);
  return {
    key: "run",
    title: t.sweepTable.run,
    width: pixels(names + ROOM.runControls + (marked ? ROOM.status : 0)),
    render: (line) => <RunCell line={line} />,
    sortValue: leader,
  };
}

function seedsColumn(): TableColumn<Line> {
  const marks = FAILURES.filter((status) => sweep.value.statuses.includes(status));
  return {
    key: "seeds",
    title: t.sweepTable.seeds.column,
    width: pixels(ROOM.seeds + marks.length * ROOM.status),
    render: (line) => <SeedsCell line={line} />,
    sortValue: (line) => countWith(line, "ok"),
  };
}

const NOTE: TableColumn<Line> = {
  key: "note",
  title: t.sweepTable.note,
  width: "150px",
  render: (line) => <NoteCell run={leader(line)} />,
  sortValue(line) {
    const { tags, text } = noteOf(leader(line));
    return [...tags, text].join(" ").trim() || null;
  },
};

export const valueColumns = computed(() =>
  shownColumns.value.toSorted((a, b) => Number(!a.metric) - Number(!b.metric)),
);

export const tableColumns = computed(() => [
  runColumn(),
  ...(groupSeeds.value ? [seedsColumn()] : []),
  ...valueColumns.value.filter(({ metric }) => metric).map(valueColumn),
  NOTE,
  ...valueColumns.value.filter(({ metric }) => !metric).map(valueColumn),
]);

export const chosenSort = urlSignal<Sort | undefined>("order", undefined, {
  encode: (sort) => (sort ? sortCodec.encode(sort) : ""),
  decode: sortCodec.decode,
});

/** The column that the user sorted by, as long as it is on show. */
export const sortedColumn = computed(() =>
  tableColumns.value.find(({ key }) => key === chosenSort.value?.key),
);

export const sort = computed<Sort | undefined>(() => {
  if (sortedColumn.value) return chosenSort.value;
  return target.value && { key: target.value.key, descending: target.value.metric?.goal === "max" };
});

export const sortedLines = computed(() => {
  const ranked = !sortedColumn.value && !groupSeeds.value;
  if (ranked || !sort.value) return lines.value;
  const column = sortedColumn.value ?? (target.value && valueColumn(target.value));
  const values = new Map(lines.value.map((line) => [line, column?.sortValue?.(line) ?? null]));
  const known = { key: sort.value.key, sortValue: (line: Line) => values.get(line) ?? null };
  return sortRows(lines.value, [known], sort.value);
});
