/** Draws runs on two canvases: all of them faintly, and over that those that pass the filters. */
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Size } from "../../hooks";
import { themeColor } from "../../state/theme";
import { allRows, rankedRows } from "../selection";
import { rowColors } from "./colors";

export type Draw = (context: CanvasRenderingContext2D, row: number) => void;

interface Props extends Size {
  /** Its identity says whether the picture is still right. */
  draw: Draw;
  /** How many runs may be drawn in one frame. */
  batch: number;
}

/** Later rows go beneath earlier ones, so the best show at once and stay on top. */
function Layer(props: Props & { rows: readonly number[]; faint?: boolean }) {
  const { rows, draw, batch, width, height, faint } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const colors = faint ? themeColor("--control-border") : rowColors.value;
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    context.canvas.width = width * devicePixelRatio;
    context.canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.globalCompositeOperation = "destination-over";
    let frame = 0;
    const drawFrom = (first: number) => {
      for (const row of rows.slice(first, first + batch)) {
        const color = typeof colors === "string" ? colors : (colors[row] ?? "");
        context.strokeStyle = color;
        context.fillStyle = color;
        context.beginPath();
        draw(context, row);
      }
      if (first + batch >= rows.length) return;
      // Skipping a frame lets this batch reach the screen before the next one is paid for.
      frame = requestAnimationFrame(() => {
        frame = requestAnimationFrame(() => drawFrom(first + batch));
      });
    };
    drawFrom(0);
    return () => cancelAnimationFrame(frame);
  }, [rows, draw, batch, width, height, colors]);
  return (
    <canvas ref={canvas} class={faint ? "plot-faint" : "plot-runs"} style={{ width, height }} />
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
