/** Turns the wheel, the pointer and held keys into moves of the window. */

import type { JSX, RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Span } from "../../api/timeline";
import { clamp } from "../../lib/clamp";
import { TICKS } from "./layout";
import { lengthOf, panned, zoomed } from "./spans";

export type Move = (change: (span: Span) => Span) => void;

export interface Point {
  x: number;
  y: number;
  clientX: number;
  clientY: number;
}

const DRAG_PIXELS = 4;
const LINE_PIXELS = 16;
/** What a tap on a key counts for. */
const TAP_MS = 70;
/** Zoom and pan by key. Letters go by their place on the keyboard, whatever its layout. */
const MOTIONS: Record<string, readonly [number, number]> = {
  KeyW: [-1, 0],
  "+": [-1, 0],
  "=": [-1, 0],
  KeyS: [1, 0],
  "-": [1, 0],
  KeyA: [0, -1],
  ArrowLeft: [0, -1],
  KeyD: [0, 1],
  ArrowRight: [0, 1],
};

interface Actions {
  span: Span;
  width: number;
  move: Move;
  scrollBy(pixels: number): void;
  click(point: Point): void;
}

export function useGestures(canvas: RefObject<HTMLCanvasElement>, actions: Actions) {
  const latest = useRef(actions);
  latest.current = actions;
  const [hover, setHover] = useState<Point | null>(null);
  const [measured, setMeasured] = useState<Span | null>(null);
  const drag = useRef<{ start: Point; last: Point; moved: boolean; measures: boolean }>(null);
  const anchor = useRef(0.5);
  anchor.current = hover ? hover.x / actions.width : 0.5;
  const held = useRef(new Map<string, readonly [number, number]>()).current;
  const frame = useRef(0);
  useEffect(() => () => cancelAnimationFrame(frame.current), []);

  const pointOf = ({ clientX, clientY }: MouseEvent): Point => {
    const { left = 0, top = 0 } = canvas.current?.getBoundingClientRect() ?? {};
    return { x: clientX - left, y: clientY - top, clientX, clientY };
  };
  const between = (a: Point, b: Point): Span => {
    const at = (x: number) => actions.span[0] + (x / actions.width) * lengthOf(actions.span);
    return [at(Math.min(a.x, b.x)), at(Math.max(a.x, b.x))];
  };
  const glide = ([zoom, pan]: readonly [number, number], ms: number) =>
    latest.current.move((span) =>
      panned(zoomed(span, Math.exp((zoom * ms) / 280), anchor.current), (pan * ms) / 900),
    );
  const keepGliding = (before: number) => {
    frame.current = requestAnimationFrame(() => {
      const now = performance.now();
      for (const motion of held.values()) glide(motion, Math.min(now - before, 50));
      if (held.size) keepGliding(now);
    });
  };
  const endDrag = () => {
    drag.current = null;
    setMeasured(null);
  };

  const handlers = {
    onWheel(event) {
      event.preventDefault();
      event.currentTarget.focus({ preventScroll: true });
      const unit = event.deltaMode ? LINE_PIXELS : 1;
      const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
      if (event.altKey) return actions.scrollBy(dy);
      if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
        return actions.move((span) => panned(span, (dx || dy) / actions.width));
      }
      // A pinch comes as small turns of the wheel with Ctrl.
      const power = clamp(dy / (event.ctrlKey ? 100 : 350), -0.5, 0.5);
      actions.move((span) => zoomed(span, Math.exp(power), pointOf(event).x / actions.width));
    },
    onPointerDown(event) {
      if (event.button !== 0) return;
      const start = pointOf(event);
      event.currentTarget.setPointerCapture(event.pointerId);
      drag.current = {
        start,
        last: start,
        moved: false,
        measures: event.shiftKey || start.y < TICKS,
      };
    },
    onPointerMove(event) {
      const [point, now] = [pointOf(event), drag.current];
      if (now) now.moved ||= Math.hypot(point.x - now.start.x, point.y - now.start.y) > DRAG_PIXELS;
      setHover(now?.moved ? null : point);
      if (!now?.moved) return;
      if (now.measures) return setMeasured(between(now.start, point));
      actions.move((span) => panned(span, (now.last.x - point.x) / actions.width));
      actions.scrollBy(now.last.y - point.y);
      now.last = point;
    },
    onPointerUp(event) {
      const [point, now] = [pointOf(event), drag.current];
      endDrag();
      if (now && !now.moved) actions.click(point);
      else if (now?.measures && Math.abs(point.x - now.start.x) > DRAG_PIXELS) {
        actions.move(() => between(now.start, point));
      }
    },
    onPointerCancel: endDrag,
    onPointerLeave: () => setHover(null),
    onKeyUp: (event) => void held.delete(event.code),
    onBlur: () => held.clear(),
  } satisfies JSX.DOMAttributes<HTMLCanvasElement>;

  /** Tells whether the key is one that moves. */
  const press = (event: KeyboardEvent): boolean => {
    const motion = MOTIONS[event.code] ?? MOTIONS[event.key];
    if (motion && !held.has(event.code)) {
      held.set(event.code, motion);
      glide(motion, TAP_MS);
      cancelAnimationFrame(frame.current);
      keepGliding(performance.now());
    }
    return !!motion;
  };
  return { handlers, press, hover, measured, endDrag };
}
