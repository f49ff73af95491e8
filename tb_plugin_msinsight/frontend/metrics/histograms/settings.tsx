import { TIME_AXES, type TimeAxis } from "../../lib/scales";
import { booleanCodec, enumCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Checkbox, Segmented } from "../../widgets";

const MODES = ["ridges", "overlay", "bands"] as const;
export type Mode = (typeof MODES)[number];

export const mode = urlSignal<Mode>("histograms.mode", "ridges", enumCodec(MODES));
export const timeAxis = urlSignal<TimeAxis>("histograms.axis", "step", enumCodec(TIME_AXES));
export const ignoreOutliers = urlSignal("histograms.ignoreOutliers", true, booleanCodec);

export function ModeChoice({ hideLabel }: { hideLabel?: boolean }) {
  return (
    <Segmented
      label={t.media.histograms.mode}
      hideLabel={hideLabel}
      options={MODES.map((value) => ({ value, label: t.media.histograms.modes[value] }))}
      value={mode.value}
      onChange={(value) => {
        mode.value = value;
      }}
    />
  );
}

export function HistogramSettings() {
  return (
    <>
      <ModeChoice />
      <Segmented
        label={t.media.histograms.axis}
        options={TIME_AXES.map((value) => ({ value, label: t.media.histograms.axes[value] }))}
        value={timeAxis.value}
        onChange={(value) => {
          timeAxis.value = value;
        }}
      />
      <Checkbox
        label={t.media.histograms.ignoreOutliers}
        checked={ignoreOutliers.value}
        onChange={(checked) => {
          ignoreOutliers.value = checked;
        }}
      />
    </>
  );
}
