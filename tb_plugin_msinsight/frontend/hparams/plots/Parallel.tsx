/** Parallel coordinates. Only the axes in view are drawn, however many there are. */
import { computed } from "@preact/signals";
import { useMemo, useRef, useState } from "preact/hooks";
import { useSize } from "../../hooks";
import { keepIfSame } from "../../lib/same";
import { t } from "../../strings";
import { sweep, target } from "../data";
import { allRows, hovered, shownColumns, togglePicked } from "../selection";
import type { Axis } from "./axis";
import { rowColors } from "./colors";
import { type Draw, Layers } from "./Layers";
import { Legend } from "./Legend";
import { ParallelAxis } from "./ParallelAxis";
import { nearestRow, type Point, pointOf, RunTip, singledOut, useHover } from "./pointer";
import { axisOf } from "./scales";

const LEAST_GAP = 112;
/** Room for the titles, as in the style sheet. */
const TOP = 24;
const LINES_PER_FRAME = 150;
/** Beyond this many runs lines are one device pixel wide, which is far quicker to draw. */
const CROWD = 200;
const DASHES = { ok: [], diverged: [6, 4], unfinished: [2, 3] };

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
  const yOf = (axis: Axis, row: number) => TOP + (1 - (axis.places[row] ?? 0)) * height;
  const lineOf = (row: number) =>
    axes.map((axis, index) => ({ x: (first + index + 0.5) * gap, y: yOf(axis, row) }));
  const rowAt = ({ x, y }: Point) => {
    const place = x / gap - 0.5 - first;
    const [from, to] = [axes[Math.floor(place)], axes[Math.ceil(place)]];
    if (!from || !to) return undefined;
    return nearestRow((row) => {
      const rise = yOf(to, row) - yOf(from, row);
      return (Math.abs(yOf(from, row) + rise * (place % 1) - y) * gap) / Math.hypot(gap, rise);
    });
  };
  return { lineOf, rowAt };
}

function lineDrawer({ lineOf }: Geometry, scroll: number, crowded: boolean): Draw {
  const { statuses } = sweep.peek();
  return (context, row) => {
    const line = lineOf(row);
    context.lineWidth = crowded ? 1 / devicePixelRatio : 1.5;
    context.setLineDash(DASHES[statuses[row] ?? "ok"]);
    for (const { x, y } of line) context.lineTo(x - scroll, y);
    if (line.length === 1) context.lineTo((line[0]?.x ?? 0) + 24, line[0]?.y ?? 0);
    context.stroke();
  };
}

export function Parallel() {
  const box = useRef<HTMLDivElement>(null);
  const size = useSize(box);
  const [scroll, setScroll] = useState(0);
  const columns = axisColumns.value;
  const gap = Math.max(LEAST_GAP, size.width / Math.max(1, columns.length));
  const height = Math.max(1, size.height - TOP);
  const first = Math.max(0, Math.floor(scroll / gap - 0.5));
  const end = Math.ceil((scroll + size.width) / gap + 0.5);
  const kept = useRef<Axis[]>([]);
  const axes = keepIfSame(kept.current, columns.slice(first, end).map(axisOf));
  kept.current = axes;
  const geometry = useMemo(() => geometryOf(axes, first, gap, height), [axes, first, gap, height]);
  const crowded = allRows.value.length > CROWD;
  const draw = useMemo(() => lineDrawer(geometry, scroll, crowded), [geometry, scroll, crowded]);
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
