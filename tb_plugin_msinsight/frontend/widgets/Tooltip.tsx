import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const GAP = 14;

/** A box beside the point (`x`, `y`), in client coordinates, kept inside the window. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    const place = (at: number, size: number, room: number) =>
      `${Math.max(0, at + GAP + size <= room ? at + GAP : at - GAP - size)}px`;
    box.style.left = place(x, box.offsetWidth, innerWidth);
    box.style.top = place(y, box.offsetHeight, innerHeight);
  });
  return (
    <div ref={ref} class="tooltip" role="tooltip">
      {children}
    </div>
  );
}
