/** uPlot lays out the axes and follows a drag. Its y runs from 0 to 1; the scene maps values. */

import uPlot from "uplot";
import { clamp } from "../../../lib/clamp";
import "uplot/dist/uPlot.min.css";
import { formatDuration, formatInteger, formatNumber, formatTime } from "../../../lib/format";
import { themeColor } from "../../../state/theme";
import type { Scene, Zoom } from "./model";
import { paintScene } from "./paint";

/** What the plot reads each time it draws. */
export interface PlotSource {
  scene: Scene;
  highlight: string | undefined;
  onZoom(zoom: Zoom): void;
}

const decades = (from: number, count: number) =>
  Array.from({ length: count }, (_, i) => [1, 2, 5].map((f) => f * 10 ** (from + i))).flat();

const STEP_TICKS = decades(0, 20);
const DURATION_TICKS = [
  ...decades(-3, 4),
  ...[1, 60].flatMap((unit) => [10, 15, 30, 60, 120, 300].map((count) => count * unit)),
  ...[12, 24].map((hours) => hours * 3600),
  ...decades(0, 8).map((days) => days * 86_400),
];
/** A drag must cover this many pixels of a direction to zoom in both. */
const BOX_FROM = 40;

/** The horizontal axis and the theme are fixed; for another, make another plot. */
export function createPlot(parent: HTMLElement, source: () => PlotSource): uPlot {
  const { axis } = source().scene;
  const grid = { stroke: themeColor("--grid"), width: 1 };
  const look = {
    stroke: themeColor("--text-muted"),
    font: `11px ${themeColor("--font")}`,
    grid,
    ticks: { ...grid, size: 4 },
    gap: 3,
  };
  const yTicks = (plot: uPlot) =>
    source().scene.y.ticks(clamp(Math.round(plot.height / 45), 3, 12));
  const options: uPlot.Options = {
    width: parent.clientWidth,
    height: parent.clientHeight,
    padding: [14, 22, 0, 0],
    legend: { show: false },
    series: [{}, { paths: () => null, points: { show: false } }],
    scales: { x: { time: axis === "wall" }, y: { range: [0, 1] } },
    cursor: {
      x: false,
      y: false,
      points: { show: false },
      drag: { x: true, y: true, uni: BOX_FROM, dist: 6, setScale: false },
      bind: { dblclick: () => null },
    },
    axes: [
      { ...look, ...horizontalAxis(source) },
      {
        ...look,
        splits: (plot) => yTicks(plot).map(source().scene.y.toUnit),
        values: (plot) => distinctLabels(yTicks(plot)),
        size: (_, labels) => 12 + 6.2 * Math.max(4, ...(labels ?? []).map((text) => text.length)),
      },
    ],
    hooks: {
      draw: [(plot) => draw(plot, source())],
      setSelect: [(plot) => zoomToSelection(plot, source())],
    },
  };
  return new uPlot(options, corners(source().scene), parent);
}

export function showScene(plot: uPlot, scene: Scene): void {
  plot.batch(() => {
    plot.setData(corners(scene));
    plot.setScale("x", { min: scene.x[0], max: scene.x[1] });
    plot.redraw(false, true);
  });
}

const corners = (scene: Scene): uPlot.AlignedData => [[...scene.x], [0, 1]];

function horizontalAxis(source: () => PlotSource): uPlot.Axis {
  const { axis } = source().scene;
  if (axis === "wall") return { size: 36, space: 75, values: (_, ticks) => clockLabels(ticks) };
  if (axis === "relative") {
    const values = (_: uPlot, ticks: number[]) => durationLabels(ticks);
    return { size: 22, space: 65, incrs: DURATION_TICKS, values };
  }
  return {
    size: 22,
    space: () => 24 + 6 * formatInteger(source().scene.x[1]).length,
    incrs: STEP_TICKS,
    values: (_, ticks) => ticks.map(formatInteger),
  };
}

const areDistinct = (labels: string[]) => new Set(labels).size === labels.length;

/** With as few digits as spell the ticks truly. */
function distinctLabels(ticks: number[]): string[] {
  const slack = Math.abs((ticks[1] ?? 0) - (ticks[0] ?? 0)) / 100;
  const suffice = (digits: number) =>
    ticks.every((tick) => Math.abs(Number(tick.toPrecision(digits)) - tick) <= slack);
  const digits = [3, 5, 7, 9, 12].find(suffice) ?? 14;
  return ticks.map((tick) => formatNumber(tick, digits));
}

/** Ticks too close for `2h 5m` to tell apart count on from the first. */
function durationLabels(ticks: number[]): string[] {
  const labels = ticks.map(formatDuration);
  if (areDistinct(labels)) return labels;
  return ticks.map((tick, i) => (i ? "+" : "") + formatDuration(i ? tick - (ticks[0] ?? 0) : tick));
}

/** The time of day, over the date wherever that changes. */
function clockLabels(ticks: number[]): string[] {
  const gap = (ticks[1] ?? Infinity) - (ticks[0] ?? 0);
  const parts = ticks.map((tick) => formatTime(Math.floor(tick + 5e-4)).split(" "));
  return parts.map(([day = "", time = ""], i) => {
    const fraction = gap < 1 ? ((ticks[i] ?? 0) % 1).toFixed(3).slice(1) : "";
    const clock = gap >= 60 && gap < Infinity ? time.slice(0, 5) : time + fraction;
    return day === parts[i - 1]?.[0] ? clock : `${clock}\n${day}`;
  });
}

function draw(plot: uPlot, { scene, highlight }: PlotSource): void {
  const { ctx: context, bbox } = plot;
  const ratio = uPlot.pxRatio;
  context.save();
  context.translate(bbox.left, bbox.top);
  context.scale(ratio, ratio);
  paintScene({ context, width: bbox.width / ratio, height: bbox.height / ratio }, scene, highlight);
  context.restore();
}

function zoomToSelection(plot: uPlot, { scene, onZoom }: PlotSource): void {
  const { left, top, width, height } = plot.select;
  plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  if (width < 2 || height < 2) return;
  const y = (position: number) => scene.y.fromUnit(plot.posToVal(position, "y"));
  const zoom: Zoom = {};
  if (width < plot.over.clientWidth - 1) {
    zoom.x = [plot.posToVal(left, "x"), plot.posToVal(left + width, "x")];
  }
  if (height < plot.over.clientHeight - 1) zoom.y = [y(top + height), y(top)];
  onZoom(zoom);
}
