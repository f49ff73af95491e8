import type { Codec } from "../state/codecs";

export interface Sort {
  key: string;
  descending: boolean;
}

export const sortCodec: Codec<Sort> = {
  encode: ({ key, descending }) => (descending ? `-${key}` : key),
  decode: (text) => ({ key: text.replace(/^-/, ""), descending: text.startsWith("-") }),
};

/** Orders as people do: `run2` before `run10`. */
export const compareText = new Intl.Collator("en", { numeric: true }).compare;

type SortValue = string | number | null;

/** A sorted copy. Rows without a value come last in either direction; ties keep their order. */
export function sortRows<Row>(
  rows: readonly Row[],
  columns: readonly { key: string; sortValue?(row: Row): SortValue }[],
  sort: Sort,
): readonly Row[] {
  const sortValue = columns.find((column) => column.key === sort.key)?.sortValue;
  if (!sortValue) return rows;
  const sign = sort.descending ? -1 : 1;
  const isMissing = (value: SortValue) => value === null || Number.isNaN(value);
  return rows.toSorted((first, second) => {
    const [a, b] = [sortValue(first), sortValue(second)];
    if (isMissing(a) || isMissing(b)) return Number(isMissing(a)) - Number(isMissing(b));
    if (typeof a === "number" && typeof b === "number") return sign * (a - b);
    return sign * compareText(String(a), String(b));
  });
}
