/** Which part of the picture is on screen. A point shows at `point * scale + (x, y)`. */
import { clamp } from "../../lib/clamp";
import type { Point, Rect, Size } from "./geometry";
import type { Scene } from "./scene";

export interface Camera extends Point {
  scale: number;
}

const MARGIN = 12;
const [FARTHEST, NEAREST, LARGEST_FIT] = [0.002, 4, 1.2];
/** Below this scale the first picture, or an item that is asked for, is shown at `COMFORTABLE`. */
const LEGIBLE = 0.6;
const COMFORTABLE = 0.9;

export function centredOn(point: Point, scale: number, screen: Size): Camera {
  return { scale, x: screen.width / 2 - point.x * scale, y: screen.height / 2 - point.y * scale };
}

export function fitted({ width, height }: Size, screen: Size): Camera {
  const fit = Math.min((screen.width - 2 * MARGIN) / width, (screen.height - 2 * MARGIN) / height);
  return centredOn({ x: width / 2, y: height / 2 }, clamp(fit, FARTHEST, LARGEST_FIT), screen);
}

/** All of the scene if it can be read so; otherwise its beginning. */
export function firstLook(scene: Scene, screen: Size): Camera {
  const whole = fitted(scene, screen);
  if (whole.scale >= LEGIBLE) return whole;
  const [top] = [...scene.boxes.values()].filter(({ open }) => !open).sort((a, b) => a.y - b.y);
  const half = (screen.width / 2 - MARGIN) / COMFORTABLE;
  const wanted = top ? top.x + top.width / 2 : 0;
  const x = scene.width < 2 * half ? scene.width / 2 : clamp(wanted, half, scene.width - half);
  const y = Math.min(MARGIN, screen.height / 3 - (top?.y ?? 0) * COMFORTABLE);
  return { ...centredOn({ x, y: 0 }, COMFORTABLE, screen), y };
}

/** Centres a box at a legible scale; one that is taller than the screen shows from its top. */
export function focusedOn(box: Rect, camera: Camera, screen: Size): Camera {
  const scale = camera.scale < LEGIBLE ? COMFORTABLE : camera.scale;
  const height = Math.min(box.height, (screen.height - 2 * MARGIN) / scale);
  return centredOn({ x: box.x + box.width / 2, y: box.y + height / 2 }, scale, screen);
}

export function panned(camera: Camera, dx: number, dy: number): Camera {
  return { ...camera, x: camera.x + dx, y: camera.y + dy };
}

/** Leaves the screen's point `around` where it is. */
export function zoomed(camera: Camera, factor: number, around: Point): Camera {
  const scale = clamp(camera.scale * factor, FARTHEST, NEAREST);
  const keep = (offset: number, fixed: number) => fixed - ((fixed - offset) * scale) / camera.scale;
  return { scale, x: keep(camera.x, around.x), y: keep(camera.y, around.y) };
}

/** Follows a box from one layout to the next, so that the middle of its top stays put. */
export function following(camera: Camera, before: Rect, after: Rect): Camera {
  const dx = before.x + before.width / 2 - after.x - after.width / 2;
  return panned(camera, dx * camera.scale, (before.y - after.y) * camera.scale);
}

/** The least move that brings `rect` on screen. */
export function including(camera: Camera, rect: Rect, screen: Size): Camera {
  const shift = (offset: number, start: number, length: number, room: number) => {
    const [near, far] = [start * camera.scale + offset, (start + length) * camera.scale + offset];
    return Math.max(-near, Math.min(0, room - far));
  };
  const dx = shift(camera.x - MARGIN, rect.x, rect.width, screen.width - 2 * MARGIN);
  return panned(
    camera,
    dx,
    shift(camera.y - MARGIN, rect.y, rect.height, screen.height - 2 * MARGIN),
  );
}

export function visibleArea({ x, y, scale }: Camera, { width, height }: Size): Rect {
  return { x: -x / scale, y: -y / scale, width: width / scale, height: height / scale };
}

/** An area around the visible one that changes only in steps, so that most moves draw nothing. */
export function drawnArea(camera: Camera, screen: Size): Rect & { scale: number } {
  const scale = 1.25 ** Math.floor(Math.log(camera.scale) / Math.log(1.25));
  const step = 250 / scale;
  const { x, y } = visibleArea(camera, screen);
  const before = (value: number) => (Math.floor(value / step) - 1) * step;
  const [width, height] = [screen.width / scale + 3 * step, screen.height / scale + 3 * step];
  return { x: before(x), y: before(y), width, height, scale };
}
