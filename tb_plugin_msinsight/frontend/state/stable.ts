import { computed, type ReadonlySignal } from "@preact/signals";
import { keepIfSame } from "../lib/same";

/** A computed list that tells its readers only when an item changed. */
export function stableList<T>(compute: () => T[]): ReadonlySignal<T[]> {
  let last: T[] = [];
  return computed(() => {
    last = keepIfSame(last, compute());
    return last;
  });
}
