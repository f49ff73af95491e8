import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clamp } from "../../lib/clamp";

/** Browsers cannot scroll much further than this; a longer table moves several cells a pixel. */
const LONGEST_TRAVEL = 8_000_000;

interface Options {
  edge: "scrollTop" | "scrollLeft";
  count: number;
  cellSize: number;
  /** The pixels that there are for cells. */
  room: number;
  /** The cell that is brought into view whenever it changes. */
  cursor: number;
}

/** One direction of a table of any length: which cells are in view, tied to a scroll bar. */
export function useScrollAxis(scroller: RefObject<HTMLElement>, options: Options) {
  const { edge, count, cellSize, room, cursor } = options;
  const fitting = Math.max(1, Math.floor(room / cellSize));
  const last = Math.max(0, count - fitting);
  const travel = Math.min(last * cellSize, LONGEST_TRAVEL);
  const [place, setPlace] = useState(0);
  const held = (at: number) => clamp(at, 0, last);
  const first = Math.round(held(place));
  /** Where the scroll bar was last seen or put, to tell the user's scrolling from our own. */
  const known = useRef({ pixel: 0, first: 0 });

  const ready = room > 0;
  useLayoutEffect(() => {
    if (ready) setPlace((at) => Math.min(cursor, Math.max(at, cursor - fitting + 1)));
  }, [cursor, ready]);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || known.current.first === first) return;
    element[edge] = last ? (first / last) * travel : 0;
    known.current = { pixel: element[edge], first };
  });

  return {
    first,
    fitting,
    /** The cells in view, one that is cut off included. */
    cells: Array.from({ length: Math.min(fitting + 1, count - first) }, (_, at) => first + at),
    travel,
    compressed: travel < last * cellSize,
    scrollBy: (pixels: number) => setPlace((at) => held(at + pixels / cellSize)),
    onScroll() {
      const pixel = scroller.current?.[edge] ?? 0;
      if (pixel === known.current.pixel) return;
      const at = pixel > travel - 2 ? last : Math.round((pixel / travel) * last);
      known.current = { pixel, first: at };
      setPlace(at);
    },
  };
}
