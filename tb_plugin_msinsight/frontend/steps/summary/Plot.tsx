/** Axes, a readout and zoom by dragging or by key, around marks that the caller draws. */

import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Range } from "../../api/stepSummary";
import { useSize } from "../../hooks";
import { clamp } from "../../lib/clamp";
import { linear, type Scale, type Tick } from "../../lib/scales";
import { t } from "../../strings";
import { IconButton } from "../../widgets";
import { cellAfterKey, Probe } from "../../widgets/heatmap";
import "./charts.css";

export interface Zoom {
  /** About a place in the plot, or its middle. A factor under 1 zooms in. */
  by(factor: number, about?: number): void;
  to(range: Range): void;
  reset(): void;
  canZoomIn: boolean;
  zoomed: boolean;
}

interface Props {
  label: string;
  x: Range;
  top: number;
  xTicks(most: number): Tick[];
  yTicks: Tick[];
  /** How many items can be read out; where one lies on the x axis; and which lies at a place. */
  count: number;
  placeOf(item: number): number;
  itemAt(place: number): number;
  readout(item: number): ComponentChildren;
  draw(x: Scale, y: Scale): ComponentChildren;
  drawCursor(item: number, x: Scale, y: Scale): ComponentChildren;
  onPick?(item: number): void;
  zoom?: Zoom;
}

const TICK_ROOM = 110;
/** A shorter drag, in pixels, is a click. */
const LEAST_DRAG = 6;

export function Plot(props: Props) {
  const { count, zoom } = props;
  const area = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(area);
  const [pointed, setPointed] = useState<number | null>(null);
  const [drag, setDrag] = useState<Range | null>(null);
  const pressed = useRef<number | null>(null);
  const dragged = useRef(false);
  const [x, y] = [linear(props.x, [0, width]), linear([0, props.top], [height, 0])];
  const placeAt = linear([0, width], props.x);
  const cursor = pointed === null || count === 0 ? null : clamp(pointed, 0, count - 1);

  const pixelOf = (event: PointerEvent) => {
    const left = area.current?.getBoundingClientRect().left ?? 0;
    return clamp(event.clientX - left, 0, width);
  };
  const onPointerMove = (event: PointerEvent) => {
    const [from, to] = [pressed.current, pixelOf(event)];
    if (from === null || !(dragged.current || Math.abs(to - from) >= LEAST_DRAG)) return;
    dragged.current = true;
    area.current?.setPointerCapture(event.pointerId);
    setDrag([Math.min(from, to), Math.max(from, to)]);
  };
  const release = (event: PointerEvent) => {
    const from = pressed.current;
    if (from !== null && dragged.current && event.type === "pointerup") {
      const [a, b] = [placeAt(from), placeAt(pixelOf(event))];
      if (a !== b) zoom?.to([Math.min(a, b), Math.max(a, b)]);
    }
    pressed.current = null;
    setDrag(null);
    // The click that ends a drag comes first.
    setTimeout(() => {
      dragged.current = false;
    });
  };
  const onKey = (event: KeyboardEvent) => {
    const factor = { "+": 0.25, "=": 0.25, "-": 4, "0": 0 }[event.key];
    if (zoom && factor !== undefined && !event.ctrlKey && !event.metaKey) {
      if (factor === 0) zoom.reset();
      else zoom.by(factor, cursor === null ? undefined : props.placeOf(cursor));
      return true;
    }
    const start = { row: 0, column: cursor ?? -1 };
    const next = cellAfterKey(event, start, { rows: 1, columns: count });
    if (next) setPointed(next.column);
    return next !== null;
  };
  return (
    <div class="time-plot">
      <div
        ref={area}
        class="time-plot-area"
        onPointerDown={(event) => {
          pressed.current = zoom?.canZoomIn && event.button === 0 ? pixelOf(event) : null;
        }}
        onPointerMove={onPointerMove}
        onPointerUp={release}
        onPointerCancel={release}
        onPointerLeave={release}
      >
        <Probe
          label={props.label}
          anchor={cursor === null || drag ? null : [x(props.placeOf(cursor)), height / 3]}
          readout={cursor !== null && props.readout(cursor)}
          onPoint={(pixel) => setPointed(props.itemAt(placeAt(pixel)))}
          onKey={onKey}
          onLeave={() => setPointed(null)}
          onActivate={() => cursor !== null && !dragged.current && props.onPick?.(cursor)}
        >
          <svg width={width} height={height} aria-hidden="true">
            {props.yTicks.map(({ value, label }) => (
              <g key={value} transform={`translate(0 ${Math.round(y(value)) + 0.5})`}>
                <line class="time-plot-grid" x2={width} />
                <text x={-8} dy="0.32em" text-anchor="end">
                  {label}
                </text>
              </g>
            ))}
            {props.xTicks(Math.max(2, Math.floor(width / TICK_ROOM))).map(({ value, label }) => (
              <text key={value} x={x(value)} y={height + 16} text-anchor="middle">
                {label}
              </text>
            ))}
            {width > 0 && props.draw(x, y)}
            {cursor !== null && props.drawCursor(cursor, x, y)}
            {drag && (
              <rect class="time-plot-drag" x={drag[0]} width={drag[1] - drag[0]} height={height} />
            )}
          </svg>
        </Probe>
      </div>
    </div>
  );
}

/** `range` made `factor` times as wide about a place, within `extent`. Null for all of that. */
export function scaled(range: Range, factor: number, about: number, extent: Range): Range | null {
  const width = (range[1] - range[0]) * factor;
  if (width >= extent[1] - extent[0]) return null;
  const start = clamp(about - width / 2, extent[0], extent[1] - width);
  return [start, start + width];
}

export function ZoomButtons({ zoom }: { zoom: Zoom }) {
  const words = t.stepSummary;
  if (!zoom.canZoomIn && !zoom.zoomed) return null;
  return (
    <span class="time-zoom">
      <IconButton
        icon="add"
        label={words.zoomIn}
        disabled={!zoom.canZoomIn}
        onClick={() => zoom.by(0.25)}
      />
      <IconButton
        icon="remove"
        label={words.zoomOut}
        disabled={!zoom.zoomed}
        onClick={() => zoom.by(4)}
      />
      <IconButton
        icon="reset"
        label={words.zoomReset}
        disabled={!zoom.zoomed}
        onClick={zoom.reset}
      />
    </span>
  );
}
