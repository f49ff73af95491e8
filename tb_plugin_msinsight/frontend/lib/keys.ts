import { clamp } from "./clamp";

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
  return target === undefined ? null : clamp(target, 0, count - 1);
}

/** For items that lie side by side. */
export const AS_VERTICAL: Record<string, string> = {
  ArrowLeft: "ArrowUp",
  ArrowRight: "ArrowDown",
};
