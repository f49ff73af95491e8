import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export interface Size {
  width: number;
  height: number;
}

/**
 * The element's inner size in CSS pixels: zero at first, and unchanged while it is hidden.
 * The element must be there from the component's first render.
 */
export function useSize(ref: RefObject<Element>): Size {
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => {
      const { clientWidth: width, clientHeight: height } = element;
      if (width === 0 && height === 0) return;
      setSize((old) => (old.width === width && old.height === height ? old : { width, height }));
    };
    // Waiting a frame lets the answer change the layout without a ResizeObserver loop error.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [ref]);
  return size;
}
