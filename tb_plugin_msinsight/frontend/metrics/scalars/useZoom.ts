import { batch } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { Axis } from "../../api/scalars";
import { type Codec, urlSignal } from "../../state/url";
import type { ZoomControls } from "./chart/keys";
import type { Range, Zoom } from "./chart/model";
import { axis, linkZoom } from "./settings";

/** Beyond any step or time; an axis cannot be laid out much further. */
const X_LIMIT = 2 ** 63;

const rangeCodec = (limit: number): Codec<Range | undefined> => ({
  encode: (range) => range?.join(",") ?? "",
  decode(text) {
    const [low = NaN, high = NaN] = text.split(",").map(Number);
    return -limit <= low && low < high && high <= limit ? [low, high] : undefined;
  },
});

/** Whole steps or milliseconds: short in the URL, and a limit to zooming in. */
function rounded([low, high]: Range, along: Axis): Range {
  const perUnit = along === "step" ? 1 : 1000;
  const from = Math.round(low * perUnit);
  const least = Math.max(1, Math.ceil(Math.abs(from) * 1e-13));
  return [from / perUnit, Math.max(from + least, Math.round(high * perUnit)) / perUnit];
}

export const zoomKey = (along: Axis, id: string) =>
  linkZoom.value ? `zoom.${along}` : `zoom.${along}.${id}`;

/** The zoom of the chart `id`. Each horizontal axis has its own, and the URL holds them. */
export function useZoom(id: string): ZoomControls & Zoom & { canUndo: boolean } {
  const xKey = zoomKey(axis.value, id);
  const x = urlSignal(xKey, undefined, rangeCodec(X_LIMIT));
  const y = urlSignal(`zoom.y.${id}`, undefined, rangeCodec(Number.MAX_VALUE));
  const history = useRef({ xKey, zooms: [] as Zoom[] });
  if (history.current.xKey !== xKey) history.current = { xKey, zooms: [] };
  const { zooms } = history.current;

  const show = (zoom: Zoom) =>
    batch(() => {
      x.value = zoom.x;
      y.value = zoom.y;
    });
  const change = (zoom: Zoom) => {
    if (`${zoom.x};${zoom.y}` === `${x.value};${y.value}`) return;
    zooms.push({ x: x.value, y: y.value });
    show(zoom);
  };
  return {
    x: x.value,
    y: y.value,
    canUndo: zooms.length > 0,
    to: (zoom) =>
      change({ x: zoom.x ? rounded(zoom.x, axis.value) : x.value, y: zoom.y ?? y.value }),
    undo: () => show(zooms.pop() ?? {}),
    reset: () => change({}),
  };
}
