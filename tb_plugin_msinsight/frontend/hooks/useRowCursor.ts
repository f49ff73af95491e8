import { useId, useState } from "preact/hooks";
import { indexAfterKey } from "../lib/keys";
import type { VirtualRows } from "./useVirtualRows";

/**
 * The row that the keyboard acts on in a virtual list. The list itself keeps the focus, since a
 * focused row would lose it on scrolling out of the page. `actions` maps keys to what they do.
 */
export function useRowCursor<Row>(
  rows: readonly Row[],
  view: VirtualRows,
  actions: Record<string, ((row: Row) => void) | undefined>,
) {
  const id = useId();
  const [wanted, moveTo] = useState(0);
  const index = Math.min(wanted, rows.length - 1);
  const rowId = (row: number) => `${id}-${row}`;
  const onKeyDown = (event: KeyboardEvent) => {
    const row = rows[index];
    if (event.target !== event.currentTarget || row === undefined) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actions[event.key];
    const next = action ? index : indexAfterKey(event.key, index, rows.length, view.page);
    if (next === null) return;
    event.preventDefault();
    moveTo(next);
    view.reveal(next);
    action?.(row);
  };
  const rendered = index >= view.first && index < view.end;
  return { index, moveTo, rowId, onKeyDown, activeId: rendered ? rowId(index) : undefined };
}
