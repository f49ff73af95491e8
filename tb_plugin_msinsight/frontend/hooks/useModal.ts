import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/**
 * While `open`, makes an element modal where it stands, so that it keeps its state: all else is
 * inert, Escape calls `close`, and focus moves in and afterwards back.
 */
export function useModal(ref: RefObject<HTMLElement>, open: boolean, close: () => void): void {
  useLayoutEffect(() => {
    const element = ref.current;
    if (!open || !element) return;
    const opener = document.activeElement;
    const others = everythingBeside(element);
    for (const other of others) other.setAttribute("inert", "");
    if (!element.contains(opener)) element.focus();

    const onKey = (event: KeyboardEvent) => {
      if (event.key === "Escape" && !event.defaultPrevented) close();
    };
    addEventListener("keydown", onKey);
    return () => {
      removeEventListener("keydown", onKey);
      for (const other of others) other.removeAttribute("inert");
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, [ref, open, close]);
}

function everythingBeside(element: Element): Element[] {
  const above = element.parentElement;
  if (!above || element === document.body) return [];
  return [...[...above.children].filter((child) => child !== element), ...everythingBeside(above)];
}
