import { useState } from "preact/hooks";
import { type Sort, sortRows } from "../../lib/sort";
import { type Column, VirtualTable } from "../../widgets";

interface Props<Row> {
  label: string;
  columns: readonly (Column<Row> | false)[];
  rows: readonly Row[];
  onActivate?(row: Row): void;
  isSelected?(row: Row): boolean;
}

/** Rows in the order given, until a header is clicked. */
export function SortedTable<Row>(props: Props<Row>) {
  const [sort, setSort] = useState<Sort>({ key: "", descending: false });
  const columns = props.columns.filter((column) => column !== false);
  return (
    <VirtualTable
      {...props}
      columns={columns}
      rows={sortRows(props.rows, columns, sort)}
      rowKey={(_, index) => index}
      sort={sort}
      onSort={setSort}
    />
  );
}

/** A sortable column of text, which shows in full under the pointer. */
export function textColumn<Row>(title: string, text: (row: Row) => string, share = 1): Column<Row> {
  return {
    key: title,
    title,
    width: `minmax(110px, ${share}fr)`,
    render: (row) => <span title={text(row)}>{text(row)}</span>,
    sortValue: text,
  };
}

/** A sortable column of numbers, as wide as its title needs. */
export function numberColumn<Row>(
  title: string,
  value: (row: Row) => number | null,
  format: (value: number) => string,
): Column<Row> {
  return {
    key: title,
    title,
    width: `${Math.max(78, 40 + title.length * 6.5)}px`,
    numeric: true,
    render(row) {
      const found = value(row);
      return found === null ? "–" : format(found);
    },
    sortValue: value,
  };
}
