import type { Signal } from "@preact/signals";
import { AXES } from "../../api/scalars";
import { t } from "../../strings";
import { Checkbox, Segmented, Slider } from "../../widgets";
import { axis, ignoreOutliers, linkZoom, logScale, MAX_SMOOTHING, smoothing } from "./settings";

const setter =
  <T,>(setting: Signal<T>) =>
  (value: T) => {
    setting.value = value;
  };

function Switch({ label, setting }: { label: string; setting: Signal<boolean> }) {
  return <Checkbox label={label} checked={setting.value} onChange={setter(setting)} />;
}

export function ScalarSettings() {
  const s = t.scalars;
  return (
    <>
      <Slider
        label={s.smoothing}
        value={smoothing.value}
        onChange={setter(smoothing)}
        min={0}
        max={MAX_SMOOTHING}
        step={0.001}
        editable
      />
      <Segmented
        label={s.axis}
        value={axis.value}
        onChange={setter(axis)}
        options={AXES.map((value) => ({ value, label: s.axes[value] }))}
      />
      <Switch label={s.logScale} setting={logScale} />
      <Switch label={s.ignoreOutliers} setting={ignoreOutliers} />
      <Switch label={s.linkZoom} setting={linkZoom} />
      <p class="scalar-help">
        {s.help} {s.keys}
      </p>
    </>
  );
}
