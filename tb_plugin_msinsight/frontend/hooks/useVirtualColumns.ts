import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** Scrolling sideways renders anew once in this many pixels. */
const STRIDE = 200;

/**
 * The columns worth rendering, each with its place from 1. If `enabled`, those are the first and
 * the ones that the window can show; their widths must then be in pixels.
 */
export function useVirtualColumns<Column extends { width: string }>(
  scroller: RefObject<HTMLElement>,
  columns: readonly Column[],
  enabled = false,
) {
  const [left, setLeft] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !enabled) return;
    const onScroll = () => setLeft(Math.floor(element.scrollLeft / STRIDE) * STRIDE);
    element.addEventListener("scroll", onScroll, { passive: true });
    return () => element.removeEventListener("scroll", onScroll);
  }, [scroller, enabled]);

  let end = 0;
  return columns.flatMap((column, index) => {
    const start = end;
    end += Number.parseFloat(column.width);
    const shows =
      !enabled || index === 0 || (end > left - STRIDE && start < left + innerWidth + STRIDE);
    return shows ? [{ column, place: index + 1 }] : [];
  });
}
