/** Parallel coordinates. Only the axes in view are drawn, however many there are. */

import { computed } from "@preact/signals";
import { useMemo, useRef, useState } from "preact/hooks";
import { useSize } from "../../hooks";
import { clamp } from "../../lib/clamp";
import { keepIfSame } from "../../lib/same";
import { t } from "../../strings";
import { sweep, target } from "../data";
import { hovered, shownColumns, togglePicked } from "../selection";
import { type Axis, STRIDES, spreadOut } from "./axis";
import { rowColors } from "./colors";
import { type Draw, Layers } from "./Layers";
import { Legend } from "./Legend";
import { ParallelAxis } from "./ParallelAxis";
import { nearestRow, type Point, pointOf, RunTip, singledOut, useHover } from "./pointer";
import { type Pen, strokeBeneath } from "./raster";
import { axisOf } from "./scales";

/** Axes move this close together to fit; those that scroll all the same get more room. */
const LEAST_GAP = 84;
const SCROLLING_GAP = 112;
/** Room for the titles, as in the style sheet. */
const TOP = 24;
const JITTER_PIXELS = 14;
const LINES_PER_FRAME = 100;
/** Beyond this many runs the leaders stay opaque and the rest fade, or none could be followed. */
const CROWD = 100;
const LEADERS = 20;
const FAINTEST = 0.05;
const DASHES = { ok: [1, 0], diverged: [6, 4], unfinished: [2, 3] } as const;

const axisColumns = computed(() => {
  const others = shownColumns.value.filter((column) => column !== target.value);
  return target.value ? [...others, target.value] : others;
});

interface Geometry {
  /** A run's place on each axis in view, in the pixels of the whole scrolled drawing. */
  lineOf(row: number): Point[];
  rowAt(point: Point): number | undefined;
}

function geometryOf(axes: readonly Axis[], first: number, gap: number, height: number): Geometry {
  const heights = axes.map((axis) => spreadOut(axis, height, JITTER_PIXELS, STRIDES.y));
  const yOf = (above: (row: number) => number, row: number) => TOP + height - above(row);
  const lineOf = (row: number) =>
    heights.map((above, index) => ({ x: (first + index + 0.5) * gap, y: yOf(above, row) }));
  const rowAt = ({ x, y }: Point) => {
    const place = x / gap - 0.5 - first;
    const [from, to] = [heights[Math.floor(place)], heights[Math.ceil(place)]];
    if (!from || !to) return undefined;
    return nearestRow((row) => {
      const rise = yOf(to, row) - yOf(from, row);
      return (Math.abs(yOf(from, row) + rise * (place % 1) - y) * gap) / Math.hypot(gap, rise);
    });
  };
  return { lineOf, rowAt };
}

function lineDrawer({ lineOf }: Geometry, scroll: number): Draw {
  return (context, count) => {
    const { statuses } = sweep.peek();
    const ratio = devicePixelRatio;
    const image = new ImageData(context.canvas.width || 1, context.canvas.height || 1);
    const haze = clamp(CROWD / count, FAINTEST, 1);
    const add = (row: number, place: number) => {
      const [on, off] = DASHES[statuses[row] ?? "ok"];
      const pen: Pen = {
        // A canvas spells any opaque colour as #rrggbb.
        color: Number.parseInt(String(context.strokeStyle).slice(1), 16),
        opacity: place < LEADERS ? 1 : haze,
        width: count > CROWD && place >= LEADERS ? 1 : 1.4 * ratio,
        dash: [on * ratio, off * ratio],
      };
      const line = lineOf(row).map(({ x, y }) => ({ x: (x - scroll) * ratio, y: y * ratio }));
      line.forEach((from, index) => {
        const to = line.length > 1 ? line[index + 1] : { ...from, x: from.x + LEAST_GAP / 2 };
        if (to) strokeBeneath(image, from, to, pen);
      });
    };
    return { add, flush: () => context.putImageData(image, 0, 0) };
  };
}

export function Parallel() {
  const box = useRef<HTMLDivElement>(null);
  const size = useSize(box);
  const [scroll, setScroll] = useState(0);
  const columns = axisColumns.value;
  const fitting = size.width / Math.max(1, columns.length);
  const gap = fitting >= LEAST_GAP ? fitting : SCROLLING_GAP;
  const height = Math.max(1, size.height - TOP);
  const first = Math.max(0, Math.floor(scroll / gap - 0.5));
  const end = Math.ceil((scroll + size.width) / gap + 0.5);
  const kept = useRef<Axis[]>([]);
  const axes = keepIfSame(kept.current, columns.slice(first, end).map(axisOf));
  kept.current = axes;
  const geometry = useMemo(() => geometryOf(axes, first, gap, height), [axes, first, gap, height]);
  const draw = useMemo(() => lineDrawer(geometry, scroll), [geometry, scroll]);
  const { tip, ...hover } = useHover(geometry.rowAt);
  const inView = axes.map(({ column }) => column);
  return (
    <div class="plot">
      <div
        ref={box}
        class="parallel"
        onScroll={({ currentTarget }) => setScroll(currentTarget.scrollLeft)}
      >
        <div class="parallel-content" style={{ width: Math.floor(gap * columns.length) }}>
          <div class="parallel-window">
            <Layers {...size} draw={draw} batch={LINES_PER_FRAME} />
          </div>
          <div
            class="plot-surface"
            {...hover}
            onPointerUp={(event) => {
              const row = event.button === 0 ? geometry.rowAt(pointOf(event)) : undefined;
              if (row !== undefined) togglePicked(row);
            }}
          />
          <Highlights geometry={geometry} />
          {columns.map((column, index) => (
            <ParallelAxis
              key={column.key}
              {...{ column, height }}
              left={index * gap}
              width={gap}
              seen={index >= first && index < end}
            />
          ))}
        </div>
      </div>
      <div class="plot-bar">
        <span class="plot-hint">{t.sweepPlots.brushHint}</span>
        <Legend marks="lines" />
      </div>
      <RunTip tip={tip} columns={target.value ? [...inView, target.value] : inView} />
    </div>
  );
}

function Highlights({ geometry }: { geometry: Geometry }) {
  return (
    <svg class="plot-overlay" aria-hidden="true">
      {singledOut().map((row) => {
        const points = geometry
          .lineOf(row)
          .flatMap(({ x, y }) => [x, y])
          .join();
        return (
          <g key={row} data-run={sweep.value.runs[row]}>
            <polyline
              points={points}
              class={row === hovered.value ? "plot-hovered" : "plot-picked"}
            />
            <polyline points={points} stroke={rowColors.value[row]} stroke-width={2.5} />
          </g>
        );
      })}
    </svg>
  );
}
