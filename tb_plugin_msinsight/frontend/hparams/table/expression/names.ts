/** What the names in a filter expression stand for. */
import { t } from "../../../strings";
import { columns, columnsByKey, knownMetrics, sweep } from "../../data";
import { noteOf } from "../../notes";
import type { Operand } from "./parse";
import { ExpressionError, type Token } from "./tokens";

const runOf = (row: number) => sweep.value.runs[row] ?? "";

function tagsOf(row: number) {
  const { tags } = noteOf(runOf(row));
  return tags.length ? tags : [null];
}

const BUILT_IN = new Map<string, Operand>([
  ["run", (row) => [runOf(row)]],
  ["status", (row) => [sweep.value.statuses[row] ?? null]],
  ["starred", (row) => [noteOf(runOf(row)).star]],
  ["tag", tagsOf],
]);

/** Backticks reach a column that is named like a built-in, and `m:` a metric named like another. */
export function lookUp({ kind, text, at }: Token): Operand {
  const column = columns.value.find(({ name }) => name === text) ?? columnsByKey.value.get(text);
  const builtIn = BUILT_IN.get(text);
  if (builtIn && (kind === "word" || !column)) return builtIn;
  if (column) return (row) => [column.values[row] ?? null];
  const s = t.sweepTable.expression;
  const metric = knownMetrics.value.find(({ name }) => name === text || `m:${name}` === text);
  if (metric) throw new ExpressionError(s.notShown(metric.name), at, metric.name);
  const meant = suggestion(text);
  throw new ExpressionError(s.unknown(text) + (meant ? s.nearest(meant) : ""), at);
}

/** The text in quotes if it is some run's value, or else the nearest name. */
function suggestion(text: string): string | undefined {
  const { statuses, parameters } = sweep.value;
  const lists: (readonly unknown[])[] = [statuses, ...parameters.map(({ values }) => values)];
  if (lists.some((values) => values.includes(text))) return JSON.stringify(text);
  const names = [...columns.value, ...knownMetrics.value].map(({ name }) => name);
  const typed = text.toLowerCase();
  const [nearest] = [...names, ...BUILT_IN.keys()]
    .map((name) => ({ name, edits: remoteness(typed, name.toLowerCase()) }))
    .filter(({ edits }) => edits <= Math.max(2, typed.length / 2))
    .sort((a, b) => a.edits - b.edits);
  return (
    nearest && (/[^\p{L}\p{N}_./@:-]/u.test(nearest.name) ? `\`${nearest.name}\`` : nearest.name)
  );
}

/** A part of a name is nearer than any misspelling, and so are its initials: `lr`, `wd`. */
function remoteness(typed: string, name: string): number {
  const words = name.split(/[./]/).at(-1)?.split(/[_ -]/) ?? [];
  if (words.map((word) => word[0]).join("") === typed) return 0;
  return name.includes(typed) ? 1 - typed.length / name.length : distance(typed, name);
}

/** Levenshtein's. */
function distance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const replace = (above[j] ?? 0) + Number(a[i] !== b[j]);
      row.push(Math.min(replace, (above[j + 1] ?? 0) + 1, (row[j] ?? 0) + 1));
    }
    above = row;
  }
  return above[b.length] ?? 0;
}
