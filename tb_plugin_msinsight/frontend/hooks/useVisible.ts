import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";

/** Whether the element is on screen, or nearly. It must be there from the first render. */
export function useVisible(ref: RefObject<Element>): boolean {
  const [visible, setVisible] = useState(false);
  useEffect(() => {
    if (!ref.current) return;
    const options = { root: document, scrollMargin: "300px" };
    const observer = new IntersectionObserver(
      (entries) => setVisible(entries.at(-1)?.isIntersecting ?? false),
      options,
    );
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [ref]);
  return visible;
}
