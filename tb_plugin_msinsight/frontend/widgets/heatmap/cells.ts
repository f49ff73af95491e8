import type { Extent } from "../../api/tensors";
import { indexAfterKey } from "../../lib/keys";

export interface Cell {
  row: number;
  column: number;
}

const ACROSS: Record<string, string> = {
  ArrowLeft: "ArrowUp",
  ArrowRight: "ArrowDown",
  Home: "Home",
  End: "End",
};

/** Where a navigation key leads in a grid, or null for another key. */
export function cellAfterKey(
  event: KeyboardEvent,
  from: Cell,
  size: Extent,
  page = 10,
): Cell | null {
  const { key } = event;
  const column = indexAfterKey(ACROSS[key] ?? "", from.column, size.columns);
  const row = indexAfterKey(key, from.row, size.rows, page);
  if (column === null) return row === null ? null : { ...from, row };
  const toCorner = event.ctrlKey || event.metaKey || size.columns === 1;
  return { row: toCorner ? (row ?? from.row) : from.row, column };
}
