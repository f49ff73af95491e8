import { useMemo } from "preact/hooks";
import type { LandscapeEntry } from "../api/landscapes";
import { formatInteger, formatNumber } from "../lib/format";
import type { Span } from "../lib/scales";
import { runColor } from "../state/runs";
import { dark } from "../state/theme";
import { t } from "../strings";
import { Card, IconButton, Notice, RunLabel } from "../widgets";
import { intervalName } from "./choices";
import { Plot } from "./Plot";
import { downloadPng } from "./paint";
import { paletteRamp } from "./palettes";
import type { Scene } from "./scene";
import * as state from "./state";
import { extent, lossScale, type Surface } from "./surface";

export interface Loaded {
  entry: LandscapeEntry;
  surface?: Surface;
  error?: string;
}

export const rangeOf = (all: readonly Loaded[]) =>
  extent(all.flatMap(({ surface }) => surface?.range ?? []));

function facts({ source, end, x, y }: Surface): string {
  const [rows, columns] = source.shape;
  const words = t.landscape;
  const directions = { pca: words.pca, random: words.random }[source.decomposition.toLowerCase()];
  return [
    typeof directions === "string" ? directions : source.decomposition,
    `${columns} × ${rows}`,
    rows * columns > x.length * y.length && words.thinned(x.length, y.length),
    end && words.endLoss(formatNumber(end[2], 4)),
    source.nonfinite > 0 && words.nonfinite(formatInteger(source.nonfinite)),
    source.path_damaged && words.pathDamaged,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** One run's landscape, or two overlaid. Colours and heights span `range`. */
export function LandscapeCard({ shown, range }: { shown: readonly Loaded[]; range: Span }) {
  const ramp = useMemo(() => paletteRamp(state.palette.value), [state.palette.value]);
  const settings = {
    view: state.view.value,
    ramp,
    contours: Math.round(state.contours.value),
    lighting: state.lighting.value / 100,
    azimuth: state.azimuth.value,
    elevation: state.elevation.value,
    zoom: state.zoom.value,
    draft: state.moving.value,
  };
  const [first, second] = shown;
  const scene = useMemo(
    (): Scene => ({
      ...settings,
      scale: lossScale(range, state.log.value),
      layers: shown.flatMap(({ entry: { run }, surface }) =>
        surface ? [{ run, color: runColor(run), surface }] : [],
      ),
    }),
    [first, second, ...range, state.log.value, dark.value, ...Object.values(settings)],
  );
  const until = state.showPath.value ? Math.max(0, state.pathPoint.value ?? Infinity) : null;
  const title = shown.map(({ entry }) => entry.run).join(" / ");
  const caption = [...new Set(shown.map(({ entry }) => intervalName(entry)))].join(" / ");
  const drawable = scene.layers.some(({ surface }) => surface.loss.some(Number.isFinite));
  return (
    <Card
      id={`landscapes:${title}`}
      title={title}
      subtitle={caption}
      pinnable={false}
      actions={
        <IconButton
          icon="download"
          label={t.landscape.download}
          disabled={!drawable}
          onClick={() => downloadPng(scene, until, caption)}
        />
      }
    >
      {shown.map(
        ({ entry, error }) =>
          error && (
            <Notice key={entry.run} error>
              {error}
            </Notice>
          ),
      )}
      {drawable && <Plot scene={scene} until={until} label={t.landscape.plot(title)} />}
      {!drawable && scene.layers.length > 0 && <Notice>{t.landscape.nothingFinite}</Notice>}
      {scene.layers.map(({ run, surface }) => (
        <div key={run} class="landscape-facts muted">
          {second && <RunLabel name={run} />}
          <span>{facts(surface)}</span>
        </div>
      ))}
    </Card>
  );
}
