/** What the user has chosen for scalar charts. All of it lives in the URL. */
import type { Signal } from "@preact/signals";
import { AXES } from "../../api/scalars";
import { booleanCodec, enumCodec, jsonCodec, numberCodec, urlSignal } from "../../state/url";

export const MAX_SMOOTHING = 0.999;

export const smoothing = urlSignal("smoothing", 0.6, numberCodec(0, MAX_SMOOTHING));
export const axis = urlSignal("axis", "step", enumCodec(AXES));
export const logScale = urlSignal("log", false, booleanCodec);
export const ignoreOutliers = urlSignal("ignoreOutliers", true, booleanCodec);
export const linkZoom = urlSignal("linkZoom", false, booleanCodec);

/** A switch that follows `shared` until it is set otherwise for the chart that `key` names. */
export function chartSwitch(key: string, shared: Signal<boolean>): [boolean, () => void] {
  const own = urlSignal<boolean | null>(key, null, booleanCodec);
  const on = own.value ?? shared.value;
  const toggle = () => {
    own.value = on === shared.value ? !on : null;
  };
  return [on, toggle];
}

/** A chart of several tags. `id` stays as they change, and with it the chart's zoom. */
export interface Combination {
  id: number;
  tags: readonly string[];
}

function areCombinations(value: unknown): value is Combination[] {
  const isText = (tag: unknown) => typeof tag === "string";
  return (
    Array.isArray(value) &&
    value.every((one) => Number.isInteger(one?.id) && Array.isArray(one.tags)) &&
    value.every((one) => one.tags.length > 0 && one.tags.every(isText))
  );
}

export const combinations = urlSignal("charts", [], jsonCodec(areCombinations));
