/**
 * Where a navigation key leads from `index` in a list of `count` items, or null for another key.
 * `page` is how far Page Up and Page Down go.
 */
export function indexAfterKey(key: string, index: number, count: number, page = 1): number | null {
  const targets: Record<string, number> = {
    ArrowUp: index - 1,
    ArrowDown: index + 1,
    PageUp: index - page,
    PageDown: index + page,
    Home: 0,
    End: count - 1,
  };
  const target = targets[key];
  return target === undefined ? null : Math.max(0, Math.min(count - 1, target));
}
