/** The table as CSV. Cells follow the rules of `formats/csvtext.py`. */
import type { Cell, Column } from "../columns";
import { sweep } from "../data";
import { noteOf } from "../notes";
import { columnTitle, FAILURES } from "./cells";
import { countWith, distinctValues, type Line, runsOf, spreadOf } from "./lines";

/** Without it, Excel reads UTF-8 as the local code page. */
const BYTE_ORDER_MARK = "\ufeff";
const FORMULA = /^'*(?:\s*[=+\-@]|[\t\r])/;
const NEEDS_QUOTES = /[",;\t\r\n]/;

type Field = readonly [title: string, value: (line: Line) => Cell];

function spell(value: Cell): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = FORMULA.test(value) ? `'${value}` : value;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function valueField(column: Column): Field {
  const value = (line: Line) => {
    const values = distinctValues(line, column);
    return values.length > 1 ? values.join(", ") : (values[0] ?? null);
  };
  return [columnTitle(column), value];
}

function runFields(columns: readonly Column[]): Field[] {
  const note = (line: Line) => noteOf(runsOf(line)[0] ?? "");
  return [
    ["run", (line) => runsOf(line).join()],
    ["status", ([row]) => sweep.value.statuses[row] ?? null],
    ...columns.map(valueField),
    ["starred", (line) => note(line).star],
    ["tags", (line) => note(line).tags.join(", ")],
    ["note", (line) => note(line).text],
  ];
}

function groupFields(columns: readonly Column[]): Field[] {
  const spreadFields = (column: Column): Field[] => [
    [`${columnTitle(column)} mean`, (line) => spreadOf(line, column).mean],
    [`${columnTitle(column)} std`, (line) => spreadOf(line, column).deviation],
  ];
  return [
    ["runs", (line) => runsOf(line).join(", ")],
    ...["ok", ...FAILURES].map((status): Field => [status, (line) => countWith(line, status)]),
    ...columns.flatMap((column) => (column.metric ? spreadFields(column) : [valueField(column)])),
  ];
}

export function tableCsv(
  lines: readonly Line[],
  columns: readonly Column[],
  grouped: boolean,
): Blob {
  const fields = grouped ? groupFields(columns) : runFields(columns);
  const records = [
    fields.map(([title]) => title),
    ...lines.map((line) => fields.map(([, value]) => value(line))),
  ];
  const text = records.map((record) => `${record.map(spell).join(",")}\n`);
  return new Blob([BYTE_ORDER_MARK, ...text], { type: "text/csv" });
}
