/** What is open and where the camera is: the picture's state, and what can be done to it. */
import { type Signal, useSignal } from "@preact/signals";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { getPath, isGroup } from "../../api/graph";
import { useRequest } from "../../hooks";
import { t } from "../../strings";
import { type GraphProps, opened, selected, wish } from "../state";
import {
  type Camera,
  firstLook,
  fitted,
  focusedOn,
  following,
  including,
  visibleArea,
  zoomed,
} from "./camera";
import { HEADING } from "./face";
import { overlaps, type Rect, type Size } from "./geometry";
import { type Box, type Scene, sceneOf } from "./scene";
import { Sheets } from "./sheets";

export interface View {
  scene: Scene | undefined;
  screen: Size;
  camera: Signal<Camera>;
  busy: boolean;
  /** Why the last thing asked for could not be shown. */
  problem: string | undefined;
  toggle(box: Box): void;
  /** Selects a box, and moves as little as shows it. */
  goTo(box: Box): void;
  zoom(factor: number): void;
  fit(): void;
  /** Back to the first picture. */
  reset(): void;
}

export function useView(graph: GraphProps, screen: Size): View {
  const sheets = useMemo(() => new Sheets(graph), []);
  const camera = useSignal<Camera>({ x: 0, y: 0, scale: 1 });
  const [problem, setProblem] = useState<string>();
  /** The item to centre once it is laid out. */
  const [target, setTarget] = useState<{ id: string }>();
  /** The scope that stays put in the next layout. */
  const anchor = useRef("");
  /** The scene that the camera was last set for. */
  const shown = useRef<Scene>();

  const openIds = () => new Set(opened.value?.split(",").filter(Boolean) ?? graph.outline.open);
  const open = (ids: string[]) => {
    const known = openIds();
    if (ids.some((id) => !known.has(id))) opened.value = [...new Set([...known, ...ids])].join();
  };
  const laidOut = useRequest(
    async (signal) => {
      const state = opened.value;
      return { state, scene: sceneOf(await sheets.layOut(openIds(), signal)) };
    },
    [opened.value],
  );
  const scene = laidOut.data?.scene;
  const current = laidOut.data?.state === opened.value;

  // A link that names a node, but no open scopes, leads to that node.
  useLayoutEffect(() => {
    const id = selected.value;
    const inSight = graph.outline.scopes.some(({ items }) => items.some((item) => item.id === id));
    if (id && opened.value === null && !inSight) wish.value ??= { id };
  }, []);

  useEffect(() => {
    if (!wish.value) return;
    const controller = new AbortController();
    getPath(graph.query, wish.value.id, controller.signal).then(
      (path) => {
        setProblem(path.length > 0 ? undefined : t.picture.notDrawn);
        open(path.slice(1, -1).map(({ id }) => id));
        setTarget(path.at(-1));
        wish.value = undefined;
      },
      (error: Error) => controller.signal.aborted || setProblem(error.message),
    );
    return () => controller.abort();
  }, [wish.value]);

  useLayoutEffect(() => {
    if (!scene || screen.width === 0) return;
    const box = target && current ? scene.boxes.get(target.id) : undefined;
    if (box) camera.value = focusedOn(box, camera.value, screen);
    else if (scene !== shown.current) {
      camera.value = cameraFor(scene, shown.current, anchor.current, camera.value, screen);
    }
    shown.current = scene;
    if (current) setTarget(undefined);
  }, [scene, target, screen.width === 0]);

  // What is in the middle stays there when a wider panel or window takes room.
  const width = useRef(0);
  useLayoutEffect(() => {
    const { x } = camera.value;
    if (width.current)
      camera.value = { ...camera.value, x: x + (screen.width - width.current) / 2 };
    width.current = screen.width;
  }, [screen.width]);

  return {
    scene,
    screen,
    camera,
    busy: !current && !laidOut.error,
    problem: laidOut.error ?? problem,
    toggle({ item, open: isOpen }) {
      if (!isGroup(item)) return;
      anchor.current = item.id;
      setProblem(undefined);
      if (isOpen) opened.value = [...openIds()].filter((id) => id !== item.id).join();
      else sheets.withLoneScopes(item.id).then(open, (error: Error) => setProblem(error.message));
    },
    goTo(box) {
      selected.value = box.item.id;
      camera.value = including(camera.value, headingOf(box), screen);
    },
    zoom(factor) {
      camera.value = zoomed(camera.value, factor, { x: screen.width / 2, y: screen.height / 2 });
    },
    fit() {
      if (scene) camera.value = fitted(scene, screen);
    },
    reset() {
      anchor.current = "";
      setProblem(undefined);
      if (opened.value === null && scene) camera.value = firstLook(scene, screen);
      opened.value = null;
    },
  };
}

function headingOf(box: Box): Rect {
  return box.open ? { ...box, width: box.face.width, height: HEADING } : box;
}

/** Where to look after the layout has changed from `old`. */
function cameraFor(
  scene: Scene,
  old: Scene | undefined,
  anchor: string,
  camera: Camera,
  screen: Size,
) {
  const [before, after] = [old?.boxes.get(anchor), scene.boxes.get(anchor)];
  if (before && after) {
    const steady = following(camera, before, after);
    return after.open ? steady : including(steady, after, screen);
  }
  const first = firstLook(scene, screen);
  const chosen = scene.boxes.get(selected.value);
  const lost = chosen && !overlaps(chosen, visibleArea(first, screen));
  return lost ? focusedOn(chosen, first, screen) : first;
}
