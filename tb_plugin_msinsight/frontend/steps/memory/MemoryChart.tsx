/** One device's memory over time. It asks the server for nothing. */
import type { ComponentChildren } from "preact";
import type { MemoryCurve, Range, Values } from "../../api/stepSummary";
import { formatMemory, formatNumber, memoryPower } from "../../lib/format";
import { type Scale, valueTicks } from "../../lib/scales";
import { t } from "../../strings";
import { Plot, scaled, type Zoom, ZoomButtons } from "../summary/Plot";
import { Key, microsecondTicks, Section } from "../summary/parts";
import "./memory.css";

interface Props {
  curve: MemoryCurve;
  tools?: ComponentChildren;
  /** Gets null for everything. */
  onZoom?(range: Range | null): void;
  zoomed?: boolean;
}

const words = t.stepMemory;
const SHORTEST_US = 1;
/** A capacity further above the curves than this would flatten them, and is left out. */
const MOST_HEADROOM = 4;

function memoryTicks(top: number) {
  const power = memoryPower(top);
  return valueTicks([0, top / 1024 ** power], 6).map(({ value }) => ({
    value: value * 1024 ** power,
    label: `${formatNumber(value)} ${t.shell.memoryUnits[power]}`,
  }));
}

export function MemoryChart({ curve, tools, onZoom, zoomed = false }: Props) {
  const { times_us: times, range, peak } = curve;
  const lines = (["reserved", "allocated"] as const).filter((key) =>
    curve[key].some((value) => value !== null),
  );
  const highest = Math.max(peak?.bytes ?? 0, curve.peak_reserved ?? 0, 1);
  const capacity = (curve.capacity ?? Infinity) <= highest * MOST_HEADROOM ? curve.capacity : null;
  const top = Math.max(highest, capacity ?? 0) * 1.06;
  const zoom: Zoom | undefined = onZoom && {
    by: (factor, about = peak?.time_us ?? range[0]) =>
      onZoom(scaled(range, factor, about, curve.extent)),
    to: onZoom,
    reset: () => onZoom(null),
    canZoomIn: range[1] - range[0] > SHORTEST_US,
    zoomed,
  };
  /** A value holds until the next, so the line is a staircase. */
  const stairs = (values: Values, x: Scale, y: Scale) => {
    const corners = values.flatMap((value, at) =>
      value === null ? [] : [[x(times[at] ?? 0).toFixed(1), y(value).toFixed(1)]],
    );
    const [start = []] = corners;
    const line = `M${start.join(" ")}${corners.map(([a, b]) => `H${a}V${b}`).join("")}H${x(range[1])}`;
    return { line, area: `${line}V${y(0)}H${start[0]}z` };
  };
  const draw = (x: Scale, y: Scale) => (
    <g class="memory-marks">
      {lines.map((key) => {
        const { line, area } = stairs(curve[key], x, y);
        return (
          <g key={key} data-mark={key}>
            <path class="memory-area" d={area} />
            <path d={line} />
          </g>
        );
      })}
      {capacity !== null && <path data-mark="capacity" d={`M0 ${y(capacity)}H${x(range[1])}`} />}
      {peak && <circle cx={x(peak.time_us)} cy={y(peak.bytes)} r={4} />}
    </g>
  );
  const readout = (at: number) => (
    <div class="time-readout">
      <strong class="time-readout-wide">{`${formatNumber((times[at] ?? 0) / 1e3, 7)} ms`}</strong>
      {lines.flatMap((key) => [
        <Key key={key} mark={key} children={words[key]} />,
        <span key={`${key} size`}>
          {curve[key][at] === null ? "–" : formatMemory(curve[key][at] ?? 0)}
        </span>,
        <span key={`${key} end`} />,
      ])}
    </div>
  );
  const header = (
    <>
      {tools}
      <span class="time-spacer" />
      {zoom && <ZoomButtons zoom={zoom} />}
    </>
  );
  return (
    <Section title={words.chartTitle} tools={header}>
      <div class="time-legend">
        {lines.toReversed().map((key) => (
          <Key key={key} mark={key} children={words[key]} />
        ))}
        {capacity !== null && <Key mark="capacity">{words.capacity}</Key>}
        {peak && <Key mark="peak">{words.peak}</Key>}
      </div>
      <Plot
        label={words.chart}
        x={range}
        top={top}
        xTicks={(most) => microsecondTicks(range, most)}
        yTicks={memoryTicks(top)}
        count={times.length}
        placeOf={(at) => times[at] ?? 0}
        itemAt={(place) => times.findLastIndex((time) => time <= place)}
        {...{ readout, draw, zoom }}
        drawCursor={(at, x, y) => (
          <path class="memory-cursor" d={`M${x(times[at] ?? 0)} 0V${y(0)}`} />
        )}
      />
      {zoom && <p class="time-hint">{words.drag}</p>}
    </Section>
  );
}
