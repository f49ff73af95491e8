import { cursor, neighbourOf } from "./cursor";
import { type Range, type Scene, within, type Zoom } from "./model";
import { xExtent } from "./ranges";

export interface ZoomControls {
  /** Changes the ranges that `zoom` has, and keeps the other. */
  to(zoom: Zoom): void;
  undo(): void;
  reset(): void;
}

/** What a key does in the chart `owner`, if anything. */
export function keyAction(
  event: KeyboardEvent,
  scene: Scene,
  owner: string,
  zoom: ZoomControls,
): (() => void) | undefined {
  if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
  const [low, high] = scene.x;
  const at = cursor.value && within(cursor.value.x, scene.x) ? cursor.value.x : undefined;
  const move = (direction: 1 | -1, from = -direction * Infinity) => {
    const x = neighbourOf(scene, from, direction) ?? at;
    if (x !== undefined) cursor.value = { x, owner };
  };
  const pan = (direction: 1 | -1) => {
    const shift = (direction * (high - low)) / 4;
    zoom.to({ x: [low + shift, high + shift] });
  };
  const scaled = (factor: number): Range => {
    const centre = at ?? (low + high) / 2;
    return [centre + (low - centre) * factor, centre + (high - centre) * factor];
  };
  const zoomIn = () => zoom.to({ x: scaled(0.5) });
  const zoomOut = () => {
    const showsAll = xExtent(scene.traces)?.every((end) => within(end, scene.x)) ?? true;
    if (showsAll) zoom.reset();
    else zoom.to({ x: scaled(2) });
  };
  const actions: Record<string, () => void> = {
    ArrowLeft: () => (event.shiftKey ? pan(-1) : move(-1, at)),
    ArrowRight: () => (event.shiftKey ? pan(1) : move(1, at)),
    Home: () => move(1),
    End: () => move(-1),
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    "0": zoom.reset,
    Backspace: zoom.undo,
  };
  return actions[event.key];
}
