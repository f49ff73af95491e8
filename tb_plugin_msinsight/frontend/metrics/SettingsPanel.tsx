import type { ComponentType } from "preact";
import type { TagKind } from "../api/runs";
import { numberCodec, urlSignal } from "../state/url";
import { t } from "../strings";
import { Slider } from "../widgets";
import { presentKinds } from "./catalogue";
import { HistogramSettings } from "./histograms";
import { ImageSettings } from "./images";
import { ScalarSettings } from "./scalars";

const WIDTHS = { min: 280, max: 1000, step: 20 };

/** The least width of a card; cards stretch to fill their row. */
export const cardWidth = urlSignal("cardWidth", 320, numberCodec(WIDTHS.min, WIDTHS.max));

const SETTINGS: Partial<Record<TagKind, ComponentType>> = {
  scalars: ScalarSettings,
  histograms: HistogramSettings,
  images: ImageSettings,
};

/** Settings for the kinds of card that the selected runs hold. */
export function SettingsPanel() {
  return (
    <aside class="metrics-settings" aria-label={t.metrics.settings}>
      {presentKinds.value.map((kind) => {
        const Settings = SETTINGS[kind];
        return (
          Settings && (
            <section key={kind}>
              <h2>{t.metrics.kinds[kind]}</h2>
              <Settings />
            </section>
          )
        );
      })}
      <section>
        <h2>{t.metrics.layout}</h2>
        <Slider
          label={t.metrics.cardWidth}
          {...WIDTHS}
          value={cardWidth.value}
          valueText={t.metrics.pixels(cardWidth.value)}
          onChange={(width) => {
            cardWidth.value = width;
          }}
        />
      </section>
    </aside>
  );
}
