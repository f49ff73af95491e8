/** Draws runs on two canvases: all of them faintly, and over that those that pass the filters. */
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Size } from "../../hooks";
import { themeColor } from "../../state/theme";
import { allRows, rankedRows } from "../selection";
import { rowColors } from "./colors";

/** Draws `count` runs on a cleared canvas, each beneath those before it. */
export type Draw = (
  context: CanvasRenderingContext2D,
  count: number,
) => {
  /** The run's colour is the context's fill and stroke style. */
  add(row: number, place: number): void;
  /** Called after each batch. */
  flush?(): void;
};

const REST_MS = 300;
const FRAME_MS = 10;
let lastStart = 0;

/**
 * Does one batch at once. Of more, does a part now if `urgent`, and the rest as each later frame has
 * time. That waits while any canvas keeps starting anew, as under a moving brush. Returns what stops it.
 */
function inBatches(
  work: (from: number, to: number) => void,
  batch: number,
  total: number,
  urgent: boolean,
) {
  const part = Math.ceil(batch / 4);
  let done = total <= batch ? total : urgent ? part : 0;
  if (done) work(0, done);
  const step = () => {
    if (done >= total) return;
    const now = performance.now();
    while (done < total && now - lastStart > REST_MS && performance.now() - now < FRAME_MS) {
      work(done, done + part);
      done += part;
    }
    frame = requestAnimationFrame(step);
  };
  let frame = requestAnimationFrame(() => {
    lastStart = performance.now();
    step();
  });
  return () => cancelAnimationFrame(frame);
}

interface Props extends Size {
  /** Its identity says whether the picture is still right. */
  draw: Draw;
  /** How many runs may be drawn at once. */
  batch: number;
}

/** Later rows go beneath earlier ones, so the best show at once and stay on top. */
function Layer(props: Props & { rows: readonly number[]; faint?: boolean }) {
  const { rows, draw, batch, width, height, faint } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const colors = faint ? themeColor("--control-border") : rowColors.value;
  const ratio = devicePixelRatio;
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    context.reset();
    context.scale(ratio, ratio);
    let pen: ReturnType<Draw> | undefined;
    const drawBatch = (first: number, end: number) => {
      pen ??= draw(context, rows.length);
      const { add, flush } = pen;
      rows.slice(first, end).forEach((row, index) => {
        const color = typeof colors === "string" ? colors : (colors[row] ?? "");
        context.strokeStyle = color;
        context.fillStyle = color;
        add(row, first + index);
      });
      flush?.();
    };
    return inBatches(drawBatch, batch, rows.length, !faint);
  }, [rows, draw, batch, width, height, ratio, colors]);
  return (
    <canvas
      ref={canvas}
      width={Math.round(width * ratio)}
      height={Math.round(height * ratio)}
      class={faint ? "plot-faint" : "plot-runs"}
      style={{ width, height }}
    />
  );
}

export function Layers(props: Props) {
  const [all, kept] = [allRows.value, rankedRows.value];
  return (
    <>
      {kept.length < all.length && <Layer {...props} rows={all} faint />}
      <Layer {...props} rows={kept} />
    </>
  );
}
