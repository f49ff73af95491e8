import type { Signal } from "@preact/signals";
import { clamp } from "../lib/clamp";
import { t } from "../strings";
import { IconButton } from "./IconButton";

export interface Page<T> {
  items: readonly T[];
  /** The index of the page's first item, among `total`. */
  start: number;
  total: number;
  turn(by: number): void;
}

/** The page of `all` that `number` names, counting from 1; the last if there are fewer. */
export function pageOf<T>(all: readonly T[], size: number, number: Signal<number>): Page<T> {
  const current = clamp(Math.floor(number.value), 1, Math.ceil(all.length / size));
  const start = (current - 1) * size;
  return {
    items: all.slice(start, start + size),
    start,
    total: all.length,
    turn(by) {
      number.value = current + by;
    },
  };
}

/** Shows nothing while everything fits on one page. */
export function Pager({ label, page }: { label: string; page: Page<unknown> }) {
  const { items, start, total, turn } = page;
  if (items.length === total) return null;
  const end = start + items.length;
  return (
    <nav class="pager" aria-label={label}>
      <span class="muted">{t.shell.pageRange(start + 1, end, total)}</span>
      <IconButton
        icon="chevronLeft"
        label={t.shell.previousPage}
        disabled={start === 0}
        onClick={() => turn(-1)}
      />
      <IconButton
        icon="chevronRight"
        label={t.shell.nextPage}
        disabled={end === total}
        onClick={() => turn(1)}
      />
    </nav>
  );
}
