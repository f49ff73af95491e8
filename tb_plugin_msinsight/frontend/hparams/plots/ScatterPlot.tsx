/** One column against another. A box filters by both. */
import { batch } from "@preact/signals";
import { useMemo, useRef, useState } from "preact/hooks";
import type { Status } from "../../api/hparams";
import { type Size, useSize, useVisible } from "../../hooks";
import type { Span } from "../../lib/scales";
import { t } from "../../strings";
import type { Column } from "../columns";
import { sweep, target } from "../data";
import { allRows, filters, hovered, setFilter, togglePicked } from "../selection";
import { type Axis, filterFor, marksOf, ordered, STRIDES, spreadOut, stretchesOf } from "./axis";
import { type Draw, Layers } from "./Layers";
import { nearestRow, type Point, RunTip, singledOut, useDrag, useHover } from "./pointer";
import { AxisTitle, axisOf } from "./scales";

const POINTS_PER_FRAME = 400;
const JITTER_PIXELS = 28;
const CHARACTER_PIXELS = 6.5;
const LONGEST_LABEL = 14;

interface Props {
  x: Column;
  y: Column;
  /** Rows to join by steps. */
  front?: readonly number[];
}

function drawPoint(
  context: CanvasRenderingContext2D,
  { x, y }: Point,
  radius: number,
  status?: Status,
) {
  context.beginPath();
  if (status === "diverged") {
    for (const side of [-radius, radius]) {
      context.moveTo(x - radius, y - side);
      context.lineTo(x + radius, y + side);
    }
  } else context.arc(x, y, radius, 0, 2 * Math.PI);
  if (status === "ok") context.fill();
  else context.stroke();
}

function pointDrawer(placeOf: (row: number) => Point, radius: number): Draw {
  return (context) => {
    const { statuses } = sweep.peek();
    context.globalCompositeOperation = "destination-over";
    context.lineWidth = radius / 2.5;
    return { add: (row) => drawPoint(context, placeOf(row), radius, statuses[row]) };
  };
}

/** Draws nothing until it is near the screen: there may be one for each of many parameters. */
export function ScatterPlot(props: Props) {
  const area = useRef<HTMLDivElement>(null);
  const [size, visible] = [useSize(area), useVisible(area)];
  return (
    <figure class="scatter" aria-label={t.sweepPlots.against(props.y.name, props.x.name)}>
      {visible && <AxisTitle axis={axisOf(props.y)} place="corner" />}
      <div ref={area} class="scatter-area">
        {visible && size.width > 0 && <Points {...props} {...size} />}
      </div>
      {visible && <AxisTitle axis={axisOf(props.x)} place="bottom" />}
    </figure>
  );
}

function Points({ x, y, front, width, height }: Props & Size) {
  const [across, up] = [axisOf(x), axisOf(y)];
  const radius = allRows.value.length > 500 ? 2 : 4;
  const placeOf = useMemo(() => {
    const xOf = spreadOut(across, width, JITTER_PIXELS, STRIDES.x);
    const yOf = spreadOut(up, height, JITTER_PIXELS, STRIDES.y);
    return (row: number): Point => ({ x: xOf(row), y: height - yOf(row) });
  }, [across, up, width, height]);
  const draw = useMemo(() => pointDrawer(placeOf, radius), [placeOf, radius]);
  const rowAt = (point: Point) =>
    nearestRow((row) => Math.hypot(placeOf(row).x - point.x, placeOf(row).y - point.y));
  const { tip, ...hover } = useHover(rowAt);
  const [box, setBox] = useState<readonly [Span, Span] | undefined>(undefined);
  const boxOf = (from: Point, to: Point) =>
    [
      ordered(from.x / width, to.x / width),
      ordered(1 - from.y / height, 1 - to.y / height),
    ] as const;
  const filterBy = (spans?: readonly [Span, Span]) =>
    batch(() => {
      setBox(undefined);
      setFilter(x.key, spans && filterFor(across, spans[0]));
      setFilter(y.key, spans && filterFor(up, spans[1]));
    });
  const drag = useDrag({
    onDrag: (from, to) => setBox(boxOf(from, to)),
    onDrop: (from, to) => filterBy(boxOf(from, to)),
    onCancel: () => setBox(undefined),
    onClick(point) {
      const row = rowAt(point);
      if (row === undefined) filterBy();
      else togglePicked(row);
    },
  });
  return (
    <div class="plot-surface" {...hover}>
      <Grid {...{ across, up, width, height }} />
      <Layers {...{ width, height, draw }} batch={POINTS_PER_FRAME} />
      <svg class="plot-overlay" aria-hidden="true">
        <Boxes {...{ across, up, width, height, box }} />
        {front && <Front points={front.map(placeOf)} radius={radius} />}
        <Rings placeOf={placeOf} radius={radius} />
      </svg>
      <div class="plot-surface scatter-surface" {...drag} />
      <RunTip tip={tip} columns={target.value ? [x, y, target.value] : [x, y]} />
    </div>
  );
}

interface Frame extends Size {
  across: Axis;
  up: Axis;
}

function Grid({ across, up, width, height }: Frame) {
  const longest = marksOf(across, 0.02).reduce(
    (most, { label }) => Math.max(most, label.length),
    1,
  );
  const room = Math.min(LONGEST_LABEL, longest) * CHARACTER_PIXELS + 6;
  const line = (axis: Axis, side: string, mark: { at: number; label: string }) => (
    <div
      key={side + mark.at}
      class={`scatter-${side}${axis.ruler && "values" in mark ? " plot-slot" : ""}`}
      style={{ [side]: `${100 * mark.at}%` }}
    >
      <span>{mark.label}</span>
    </div>
  );
  return (
    <>
      {marksOf(across, room / width).map((mark) => line(across, "left", mark))}
      {marksOf(up, 14 / height).map((mark) => line(up, "bottom", mark))}
    </>
  );
}

/** The box being dragged, or else what the filters on the two columns keep. */
function Boxes({ across, up, width, height, box }: Frame & { box?: readonly [Span, Span] }) {
  const [xs, ys] = [across, up].map((axis, index) => {
    const filter = filters.value[axis.column.key];
    return box ? box.slice(index, index + 1) : filter && stretchesOf(axis, filter);
  });
  if (!xs && !ys) return null;
  const whole: Span[] = [[0, 1]];
  const outlines = (xs ?? whole).flatMap(([left, right]) =>
    (ys ?? whole).map(
      ([low, high]) =>
        `M${left * width} ${(1 - low) * height}H${right * width}V${(1 - high) * height}H${left * width}Z`,
    ),
  );
  return <path class="scatter-box" d={outlines.join("")} />;
}

/** From the best on the vertical axis on, each step goes around what the points beat. */
function Front({ points, radius }: { points: readonly Point[]; radius: number }) {
  const steps = points.map(({ x, y }, index) => (index ? `V${y}H${x}` : `M${x} ${y}`));
  return (
    <g class="pareto-line">
      <path d={steps.join("")} />
      {points.map(({ x, y }, index) => (
        <circle key={index} cx={x} cy={y} r={radius + 1.5} />
      ))}
    </g>
  );
}

function Rings({ placeOf, radius }: { placeOf(row: number): Point; radius: number }) {
  return (
    <>
      {singledOut().map((row) => (
        <circle
          key={row}
          data-run={sweep.value.runs[row]}
          class={row === hovered.value ? "plot-hovered" : "plot-picked"}
          cx={placeOf(row).x}
          cy={placeOf(row).y}
          r={radius + 4}
        />
      ))}
    </>
  );
}
