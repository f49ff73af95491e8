/** The mouse, touch and keys on the picture. */

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { clamp } from "../../lib/clamp";
import { selected } from "../state";
import { panned, zoomed } from "./camera";
import type { Point } from "./geometry";
import { type Box, boxTowards } from "./scene";
import type { View } from "./useView";

export const ZOOM_STEP = 1.3;
/** A press that moves less than this is a click. */
const DRAG_PIXELS = 4;
const PAN_PIXELS = 80;
const DIRECTIONS: Record<string, Point> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

/** The handlers for the picture's element. `cursor` is the box that stands for the selection. */
export function useControls(
  view: View,
  cursor: Box | undefined,
): JSX.DOMAttributes<HTMLDivElement> {
  const { camera, scene } = view;
  const press = useRef({ x: 0, y: 0, down: false, dragged: false, onButton: false });
  const boxAt = ({ target }: Event) =>
    scene?.boxes.get((target as Element).closest("[data-id]")?.getAttribute("data-id") ?? "");
  return {
    onPointerDown({ clientX: x, clientY: y, isPrimary }) {
      if (isPrimary) Object.assign(press.current, { x, y, down: true, dragged: false });
    },
    onPointerMove({ clientX: x, clientY: y, buttons, isPrimary, pointerId, currentTarget }) {
      const last = press.current;
      if (buttons === 0) last.down = false;
      if (!last.down || !isPrimary) return;
      if (!last.dragged && Math.hypot(x - last.x, y - last.y) < DRAG_PIXELS) return;
      currentTarget.setPointerCapture(pointerId);
      camera.value = panned(camera.value, x - last.x, y - last.y);
      Object.assign(last, { x, y, dragged: true });
    },
    onClick(event) {
      if (press.current.dragged || event.detail > 1) return;
      const box = boxAt(event);
      press.current.onButton = (event.target as Element).closest(".picture-toggle") !== null;
      if (box && press.current.onButton) view.toggle(box);
      else selected.value = box?.item.id ?? "";
    },
    onDblClick(event) {
      const box = boxAt(event);
      if (box && !press.current.onButton) view.toggle(box);
    },
    onWheel(event) {
      event.preventDefault();
      const { left, top } = event.currentTarget.getBoundingClientRect();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
      // A touchpad's pinch arrives as small turns with Ctrl held.
      const factor = Math.exp(clamp(-dy * (event.ctrlKey ? 0.01 : 0.002), -0.4, 0.4));
      if (event.shiftKey) camera.value = panned(camera.value, 0, -(dy || dx));
      else if (Math.abs(dx) > Math.abs(dy)) camera.value = panned(camera.value, -dx, 0);
      else
        camera.value = zoomed(camera.value, factor, {
          x: event.clientX - left,
          y: event.clientY - top,
        });
    },
    onKeyDown(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const action = keyAction(event, view, cursor);
      if (action) event.preventDefault();
      action?.();
    },
  };
}

function keyAction({ key, shiftKey }: KeyboardEvent, view: View, cursor: Box | undefined) {
  const { scene, camera } = view;
  const direction = DIRECTIONS[key];
  if (direction && shiftKey) {
    return () => {
      camera.value = panned(camera.value, -direction.x * PAN_PIXELS, -direction.y * PAN_PIXELS);
    };
  }
  if (direction && scene) {
    return () => {
      const next = cursor
        ? boxTowards(scene, cursor, direction)
        : scene.boxes.values().next().value;
      if (next) view.goTo(next);
    };
  }
  const close = () => {
    const scope = cursor?.open ? cursor : cursor?.parent;
    selected.value = scope?.item.id ?? "";
    if (scope) view.toggle(scope);
  };
  const actions: Record<string, () => void> = {
    Enter: () => cursor && view.toggle(cursor),
    Escape: close,
    Backspace: close,
    "+": () => view.zoom(ZOOM_STEP),
    "=": () => view.zoom(ZOOM_STEP),
    "-": () => view.zoom(1 / ZOOM_STEP),
    "0": view.fit,
    Home: view.reset,
  };
  return actions[key];
}
