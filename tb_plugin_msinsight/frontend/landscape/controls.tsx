import type { Signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { clamp } from "../lib/clamp";
import { t } from "../strings";
import { Checkbox, IconButton, Segmented, Select, Slider } from "../widgets";
import { pointName } from "./paint";
import { PALETTES } from "./palettes";
import * as state from "./state";
import type { Surface } from "./surface";

const PLAY = { totalMs: 5000, fastestMs: 40, slowestMs: 600 };

export const setter =
  <T,>(signal: Signal<T>) =>
  (value: T) => {
    signal.value = value;
  };

const bound = <T,>(signal: Signal<T>) => ({ value: signal.value, onChange: setter(signal) });
const ticked = (signal: Signal<boolean>) => ({ checked: signal.value, onChange: setter(signal) });

/** A choice among fixed values, each with its name. */
export const choice = <T extends string>(
  signal: Signal<T>,
  values: readonly T[],
  names: Record<T, string>,
) => ({ ...bound(signal), options: values.map((value) => ({ value, label: names[value] })) });

export function ViewChoice() {
  const { view, views } = t.landscape;
  return <Segmented label={view} hideLabel {...choice(state.view, state.VIEWS, views)} />;
}

export function Appearance({ several, overlaid }: { several: boolean; overlaid: boolean }) {
  const words = t.landscape;
  return (
    <>
      {(!overlaid || state.view.value === "heat") && (
        <Select label={words.colors} {...choice(state.palette, PALETTES, words.palettes)} />
      )}
      <Checkbox label={words.log} {...ticked(state.log)} />
      {several && <Checkbox label={words.sameScale} {...ticked(state.sameScale)} />}
      {(overlaid || state.view.value !== "heat") && (
        <Slider label={words.contours} {...state.CONTOURS} {...bound(state.contours)} />
      )}
      {state.view.value === "3d" && (
        <>
          <Slider label={words.lighting} min={0} max={100} step={5} {...bound(state.lighting)} />
          <IconButton icon="reset" label={words.resetCamera} onClick={state.resetCamera} />
        </>
      )}
    </>
  );
}

/** Moves all paths together, point by point. `longest` names the points. */
export function Player({ longest }: { longest: Surface | undefined }) {
  const [playing, setPlaying] = useState(false);
  const last = (longest?.path.length ?? 0) - 1;
  const point = clamp(state.pathPoint.value ?? last, 0, last);
  const moveTo = (index: number) => {
    state.pathPoint.value = index >= last ? null : index;
  };
  useEffect(() => {
    if (!playing) return;
    const pause = clamp(PLAY.totalMs / last, PLAY.fastestMs, PLAY.slowestMs);
    const stride = Math.max(1, Math.round((last * pause) / PLAY.totalMs / 2));
    const timer = setInterval(() => {
      moveTo((state.pathPoint.value ?? last) + stride);
      if (state.pathPoint.value === null) setPlaying(false);
    }, pause);
    return () => clearInterval(timer);
  }, [playing, last]);
  return (
    <div class="landscape-player">
      <Checkbox label={t.landscape.path} {...ticked(state.showPath)} />
      {longest && last > 0 && state.showPath.value && (
        <>
          <IconButton
            icon={playing ? "pause" : "play"}
            label={playing ? t.landscape.pause : t.landscape.play}
            onClick={() => {
              if (!playing && point === last) moveTo(0);
              setPlaying(!playing);
            }}
          />
          <Slider
            label={t.landscape.pathPoint}
            hideLabel
            min={0}
            max={last}
            value={point}
            valueText={pointName(longest, point)}
            onChange={moveTo}
          />
        </>
      )}
    </div>
  );
}
