/** `next`, or `previous` if it holds the same items, so that what depends on it can rest. */
export function keepIfSame<T>(previous: T[], next: T[]): T[] {
  const same = previous.length === next.length && next.every((item, i) => item === previous[i]);
  return same ? previous : next;
}
