/** Two canvases, so that playing the path or pointing does not paint the surface again. */

import { useEffect, useRef, useState } from "preact/hooks";
import { useSize } from "../hooks/useSize";
import { clamp } from "../lib/clamp";
import { dark } from "../state/theme";
import { t } from "../strings";
import { Tooltip } from "../widgets";
import { dot, paintPaths, paintSurface } from "./paint";
import { type Probe, probeAt, probeUnder, Readout } from "./Readout";
import { type Pixel, type Projection, type Scene, sheetOn } from "./scene";
import { moveCamera, resetCamera, settleCamera } from "./state";
import { placeOn } from "./surface";

const ARROWS: Record<string, Pixel> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
const ZOOMS: Record<string, number> = { "+": 1.15, "=": 1.15, "-": 1 / 1.15 };
const DEGREES = { key: 5, pixel: 0.4 };
const SMALLEST = { width: 180, height: 100 };

interface Props {
  scene: Scene;
  /** The last point of the paths to show; null hides them. */
  until: number | null;
  label: string;
}

export function Plot({ scene, until, label }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const base = useRef<HTMLCanvasElement>(null);
  const marks = useRef<HTMLCanvasElement>(null);
  const dragged = useRef<Pixel | null>(null);
  const size = useSize(box);
  const [projection, setProjection] = useState<Projection>();
  const [probe, setProbe] = useState<Probe>();
  const solid = scene.view === "3d";

  useEffect(() => settleCamera, []);
  useEffect(() => {
    if (size.width < SMALLEST.width || size.height < SMALLEST.height) return;
    const sheet = sheetOn(base.current, size, devicePixelRatio);
    if (!sheet) return;
    setProjection(paintSurface(sheet, scene));
    setProbe(undefined);
  }, [scene, size, dark.value]);

  useEffect(() => {
    const sheet = sheetOn(marks.current, size, devicePixelRatio);
    if (!sheet || !projection) return;
    if (until !== null) paintPaths(sheet, scene, projection, until);
    if (probe) dot(sheet, probe.pixel, 4, "#000");
  }, [projection, until, probe]);

  const onPointerMove = (event: PointerEvent) => {
    const from = dragged.current;
    if (from) {
      dragged.current = [event.clientX, event.clientY];
      const [right, down] = [event.clientX - from[0], event.clientY - from[1]];
      return moveCamera(right * DEGREES.pixel, down * DEGREES.pixel);
    }
    const pointer = [event.offsetX, event.offsetY] as const;
    if (projection) setProbe(probeUnder(scene.layers, projection, pointer, until));
  };

  /** From grid point to grid point of the first surface, starting in its middle. */
  const moveProbe = ([right, up]: Pixel, stride: number) => {
    const surface = scene.layers[0]?.surface;
    if (!surface || !projection) return;
    const next = (axis: readonly number[], now: number | undefined, by: number) => {
      const index = Math.round(placeOn(axis, now ?? NaN)) + by * stride;
      return axis[Number.isNaN(index) ? axis.length >> 1 : clamp(index, 0, axis.length - 1)] ?? 0;
    };
    const [x, y] = [next(surface.x, probe?.place[0], right), next(surface.y, probe?.place[1], up)];
    setProbe(probeAt(scene.layers, projection.pixelOf([x, y, 0]), [x, y]));
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [arrow, factor] = [ARROWS[event.key], ZOOMS[event.key]];
    if (arrow && solid) moveCamera(arrow[0] * DEGREES.key, -arrow[1] * DEGREES.key);
    else if (arrow) moveProbe(arrow, event.shiftKey ? 10 : 1);
    else if (factor && solid) moveCamera(0, 0, factor);
    else if (event.key === "Home" && solid) resetCamera();
    else return;
    event.preventDefault();
  };

  const corner = probe && box.current?.getBoundingClientRect();
  return (
    <div
      ref={box}
      class={`landscape-plot${solid ? " landscape-solid" : ""}`}
      role="application"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys work in it.
      tabIndex={0}
      aria-label={`${label}. ${solid ? t.landscape.solidKeys : t.landscape.flatKeys}`}
      onKeyDown={onKeyDown}
      onKeyUp={settleCamera}
      onBlur={() => {
        setProbe(undefined);
        settleCamera();
      }}
      onPointerMove={onPointerMove}
      onPointerLeave={() => setProbe(undefined)}
      onPointerDown={(event) => {
        if (!solid || event.button !== 0) return;
        dragged.current = [event.clientX, event.clientY];
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onLostPointerCapture={() => {
        dragged.current = null;
        settleCamera();
      }}
      onDblClick={() => solid && resetCamera()}
      onWheel={(event) => {
        // Otherwise the wheel scrolls the page past the tiles.
        if (!solid || !(event.ctrlKey || document.activeElement === box.current)) return;
        event.preventDefault();
        moveCamera(0, 0, 1.1 ** -Math.sign(event.deltaY));
        settleCamera();
      }}
    >
      <canvas ref={base} />
      <canvas ref={marks} />
      <div aria-live="polite">
        {probe && corner && (
          <Tooltip x={corner.left + probe.pixel[0]} y={corner.top + probe.pixel[1]}>
            <Readout probe={probe} named={scene.layers.length > 1} />
          </Tooltip>
        )}
      </div>
    </div>
  );
}
