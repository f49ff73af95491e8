import type { Signal } from "@preact/signals";
import { booleanCodec, numberCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Checkbox, Slider } from "../../widgets";

const MOST = 5;

export const actualSize = urlSignal("images.actualSize", false, booleanCodec);
export const brightness = urlSignal("images.brightness", 1, numberCodec(0, MOST));
export const contrast = urlSignal("images.contrast", 1, numberCodec(0, MOST));

function Factor({ label, factor }: { label: string; factor: Signal<number> }) {
  return (
    <Slider
      label={label}
      min={0}
      max={MOST}
      step={0.05}
      value={factor.value}
      valueText={factor.value.toFixed(2)}
      onChange={(value) => {
        factor.value = value;
      }}
    />
  );
}

export function ImageSettings() {
  const words = t.media.images;
  const reset = () => {
    brightness.value = 1;
    contrast.value = 1;
  };
  const untouched = brightness.value === 1 && contrast.value === 1;
  return (
    <>
      <Factor label={words.brightness} factor={brightness} />
      <Factor label={words.contrast} factor={contrast} />
      <Checkbox
        label={words.actualSize}
        checked={actualSize.value}
        onChange={(checked) => {
          actualSize.value = checked;
        }}
      />
      <button type="button" class="text-button image-reset" disabled={untouched} onClick={reset}>
        {words.reset}
      </button>
    </>
  );
}
