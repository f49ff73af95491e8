import { useState } from "preact/hooks";
import type { Change } from "../../api/stepOperators";
import { formatAlignedPercent, formatMicroseconds, formatNumber } from "../../lib/format";
import { type Sort, sortRows } from "../../lib/sort";
import { t } from "../../strings";
import { type Column, VirtualTable } from "../../widgets";

const words = t.stepCompare;

const signed = (value: number, format: (size: number) => string) =>
  `${value > 0 ? "+" : value < 0 ? "−" : ""}${format(Math.abs(value))}`;
const ratio = (row: Change) => (row.before_us ? row.change_us / row.before_us : null);

function callsText({ calls_before, calls_after }: Change): string {
  if (calls_before === null || calls_after === null) return "";
  return [...new Set([calls_before, calls_after].map((n) => formatNumber(n, 4)))].join(" → ");
}

function columnsOf(rows: readonly Change[]): Column<Change>[] {
  const most = Math.max(...rows.map((row) => Math.abs(row.change_us))) || 1;
  const number = (
    key: keyof typeof words.columns,
    sortValue: (row: Change) => number | null,
    render: (row: Change) => string,
  ) => ({ key, title: words.columns[key], width: "116px", numeric: true, sortValue, render });
  const time = (key: "before_us" | "after_us") =>
    number(
      key,
      (row) => row[key],
      (row) => formatMicroseconds(row[key]),
    );
  const calls = number("calls", (row) => row.calls_after, callsText);
  return [
    {
      key: "name",
      title: words.columns.name,
      width: "minmax(180px, 1fr)",
      sortValue: (row) => row.name,
      render: (row) => <span title={row.name}>{row.name}</span>,
    },
    rows.some(callsText) ? calls : { ...calls, title: "", sortValue: undefined },
    time("before_us"),
    time("after_us"),
    number(
      "change_us",
      (row) => row.change_us,
      (row) => signed(row.change_us, formatMicroseconds),
    ),
    number("ratio", ratio, (row) => {
      const share = ratio(row);
      if (row.status) return words.statuses[row.status];
      if (share === null) return "";
      return share < 1
        ? signed(share, formatAlignedPercent)
        : `${formatNumber(Number((share + 1).toPrecision(3)))}×`;
    }),
    {
      key: "bar",
      title: words.slowerOrFaster,
      width: "220px",
      render: ({ change_us }) => (
        <span class="step-change">
          <i
            class={change_us > 0 ? "slower" : "faster"}
            style={{ width: `${(50 * Math.abs(change_us)) / most}%` }}
          />
        </span>
      ),
    },
  ];
}

/** Rows stay in the order given until a header is clicked. */
export function Changes({ title, rows }: { title: string; rows: readonly Change[] }) {
  const [sort, onSort] = useState<Sort>();
  if (!rows.length) return null;
  const columns = columnsOf(rows);
  return (
    <section class={rows.length > 8 ? "step-changes long" : "step-changes"}>
      <h3>{title}</h3>
      <VirtualTable
        label={title}
        rows={sort ? sortRows(rows, columns, sort) : rows}
        rowKey={(row) => row.name}
        rowHeight={28}
        {...{ columns, sort, onSort }}
      />
    </section>
  );
}
