import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useSize } from "./useSize";

const OVERSCAN_ROWS = 3;

export interface VirtualRows {
  /** Rows `first` to `end - 1` are worth rendering. */
  first: number;
  end: number;
  /** How many rows fit on screen. */
  page: number;
  reveal(index: number): void;
}

/** Which of `count` equal rows show in a scrolling element, below a sticky header if any. */
export function useVirtualRows(
  scroller: RefObject<HTMLElement>,
  count: number,
  rowHeight: number,
  headerHeight = 0,
): VirtualRows {
  const height = useSize(scroller).height - headerHeight;
  const [topRow, setTopRow] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const onScroll = () => setTopRow(Math.floor(element.scrollTop / rowHeight));
    element.addEventListener("scroll", onScroll, { passive: true });
    return () => element.removeEventListener("scroll", onScroll);
  }, [scroller, rowHeight]);

  const page = Math.max(1, Math.floor(height / rowHeight));
  const top = Math.min(topRow, count - page);
  return {
    first: Math.max(0, top - OVERSCAN_ROWS),
    end: Math.min(count, top + page + OVERSCAN_ROWS),
    page,
    reveal(index) {
      const element = scroller.current;
      if (!element) return;
      const least = (index + 1) * rowHeight - height;
      element.scrollTop = Math.min(Math.max(element.scrollTop, least), index * rowHeight);
    },
  };
}
