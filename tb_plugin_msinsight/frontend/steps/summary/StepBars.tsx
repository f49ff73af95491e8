/** A stacked bar for each step. It asks the server for nothing. */

import { useState } from "preact/hooks";
import type { Bars, Range } from "../../api/stepSummary";
import { formatMicroseconds, formatPercent } from "../../lib/format";
import type { Scale } from "../../lib/scales";
import { t } from "../../strings";
import { Checkbox } from "../../widgets";
import { Plot, scaled, type Zoom, ZoomButtons } from "./Plot";
import { Key, microsecondTicks, Section, stepTicks } from "./parts";

interface Props {
  title: string;
  bars: Bars;
  chosen?: number | null;
  onChoose?(step: number | null): void;
  /** Gets positions among the rank's steps, or null for all. */
  onZoom?(range: Range | null): void;
}

const words = t.stepSummary;
const FEWEST_STEPS = 8;
const WIDEST_BAR = 96;
/** The axis ends at so many usual bars, or one step that compiles would flatten all others. */
const TALLEST = 4;

export function StepBars({ title, bars, chosen = null, onChoose, onZoom }: Props) {
  const [fitAll, setFitAll] = useState(false);
  const count = bars.counts.length;
  const longest = Math.max(...bars.longest_us, ...bars.beside.flatMap((b) => b.values.map(Number)));
  const usual = bars.duration_us.toSorted((a, b) => a - b)[Math.floor((count - 1) * 0.75)] ?? 0;
  const towers = usual > 0 && longest > usual * TALLEST;
  const top = (towers && !fitAll ? usual * (TALLEST / 2) : longest * 1.04) || 1;
  const most = Math.max(...bars.counts);
  const zoom = onZoom && zoomOf(bars, onZoom);
  const chosenBar = bars.first.findIndex(
    (first, bar) => chosen !== null && first <= chosen && chosen <= (bars.last[bar] ?? first),
  );
  const slot = (name: string, bar: number, x: Scale, y: Scale) => (
    <rect class={name} x={x(bar)} width={x(1) - x(0)} y={-14} height={y(0) + 14} />
  );
  const tools = (
    <>
      {bars.estimated && <span class="badge time-flag">{words.estimated}</span>}
      <span class="time-spacer" />
      {towers && <Checkbox label={words.fitLongest} checked={fitAll} onChange={setFitAll} />}
      {zoom && <ZoomButtons zoom={zoom} />}
    </>
  );
  return (
    <Section title={title} tools={tools}>
      <Legend bars={bars} clipped={longest > top} />
      <Plot
        label={words.bars}
        x={[0, count]}
        top={top}
        xTicks={(room) =>
          bars.whole_capture ? [{ value: 0.5, label: words.captureTime }] : stepTicks(bars, room)
        }
        yTicks={microsecondTicks([0, top], 6)}
        count={count}
        placeOf={(bar) => bar + 0.5}
        itemAt={Math.floor}
        readout={(bar) => <Readout bars={bars} bar={bar} />}
        draw={(x, y) => (
          <>
            <Marks {...{ bars, top, x, y }} />
            {chosenBar >= 0 && slot("time-plot-chosen", chosenBar, x, y)}
          </>
        )}
        drawCursor={(bar, x, y) => slot("time-plot-cursor", bar, x, y)}
        onPick={(bar) => {
          const step = bars.slowest[bar] ?? null;
          if (!bars.whole_capture) onChoose?.(step === chosen ? null : step);
        }}
        zoom={zoom}
      />
      <p class="time-hint">
        {[
          bars.estimated && words.estimatedHint,
          bars.whole_capture ? words.wholeHint : onChoose && words.choose,
          most > 1 && words.reduced(most),
        ]
          .filter(Boolean)
          .join(" ")}
      </p>
    </Section>
  );
}

function zoomOf({ range, total, counts }: Bars, onZoom: (range: Range | null) => void): Zoom {
  const shown = range[1] - range[0];
  const position = (place: number) => range[0] + (place * shown) / counts.length;
  const show = (wanted: Range | null) =>
    onZoom(wanted && [Math.floor(wanted[0]), Math.ceil(wanted[1])]);
  return {
    by: (factor, about = counts.length / 2) =>
      show(scaled(range, Math.max(factor, FEWEST_STEPS / shown), position(about), [0, total])),
    to: ([from, to]) => show([position(from), position(to)]),
    reset: () => onZoom(null),
    canZoomIn: shown > FEWEST_STEPS + 1,
    zoomed: shown < total,
  };
}

/** One path for each kind of mark, as there may be hundreds of bars. */
function Marks({ bars, top, x, y }: { bars: Bars; top: number; x: Scale; y: Scale }) {
  const slot = x(1) - x(0);
  const whole = Math.min(WIDEST_BAR, slot > 5 ? slot * 0.8 : slot);
  const side = whole * 0.16;
  const width = whole - side * bars.beside.length;
  const left = (bar: number) => x(bar + 0.5) - whole / 2;
  const middle = (bar: number) => left(bar) + width / 2;
  const held = (value: number) => y(Math.min(top, value));
  const box = (at: number, across: number, from: number, to: number) =>
    to > from ? `M${at} ${held(from)}h${across}V${held(to)}h${-across}z` : "";
  const path = (mark: string, shape: (bar: number) => string | false) => (
    <path key={mark} data-mark={mark} d={bars.counts.map((_, bar) => shape(bar) || "").join("")} />
  );
  const longest = (bar: number) => bars.longest_us[bar] ?? 0;
  const above = (bar: number) => `M${middle(bar)} ${held(longest(bar)) - 3}`;
  const below = (layer: number, bar: number) =>
    bars.layers.slice(0, layer).reduce((sum, { values }) => sum + (values[bar] ?? 0), 0);
  return (
    <g class={bars.estimated ? "time-bars estimated" : "time-bars"}>
      {path("slowest", (bar) =>
        box(left(bar), width, bars.counts[bar] === 1 ? Infinity : 0, longest(bar)),
      )}
      {bars.layers.map(({ key }, layer) =>
        path(key, (bar) => box(left(bar), width, below(layer, bar), below(layer + 1, bar))),
      )}
      {bars.beside.map(({ key, values }, at) =>
        path(key, (bar) =>
          box(left(bar) + width + side * (at + 0.25), side * 0.75, 0, values[bar] ?? 0),
        ),
      )}
      {path(
        "clipped",
        (bar) => longest(bar) > top && box(left(bar), width, top * 0.96, top * 0.975),
      )}
      {path("warm_up", (bar) => !!bars.warm_up[bar] && `${above(bar)}l5 -5l-5 -5l-5 5z`)}
      {path("stub", (bar) => !!bars.stubs[bar] && `${above(bar)}h5v-3h-10v3z`)}
      {path("outlier", (bar) => !!bars.outliers[bar] && `${above(bar)}l5 -8h-10z`)}
    </g>
  );
}

function Legend({ bars, clipped }: { bars: Bars; clipped: boolean }) {
  const marks = [
    ["slowest", words.slowestKey, bars.counts.some((steps) => steps > 1)],
    ["warm_up", words.warmUp, bars.warm_up.some(Boolean)],
    ["outlier", words.outlier, bars.outliers.some(Boolean)],
    ["stub", words.stub, bars.stubs.some(Boolean)],
    ["broken", words.clipped, clipped],
  ] as const;
  return (
    <div class="time-legend">
      {[...bars.layers, ...bars.beside].map(({ key, values }) => (
        <Key key={key} mark={key} hint={words.hints[key]}>
          {words.measures[key]}
          {values.length === 1 && <b>{formatMicroseconds(values[0] ?? Number.NaN)}</b>}
        </Key>
      ))}
      {marks.map(([mark, name, shown]) => shown && <Key key={mark} mark={mark} children={name} />)}
    </div>
  );
}

function Readout({ bars, bar }: { bars: Bars; bar: number }) {
  const [first = 0, last = 0, steps = 1] = [bars.first[bar], bars.last[bar], bars.counts[bar]];
  const duration = bars.duration_us[bar] ?? 0;
  const name = steps > 1 ? words.stepRange(first, last) : words.step(first);
  const flags = [
    steps > 1 && words.meanOf(steps),
    bars.estimated && words.estimated,
    bars.warm_up[bar] && words.warmUp,
    bars.outliers[bar] && words.outlier,
    bars.stubs[bar] && words.stub,
  ].filter(Boolean);
  return (
    <div class="time-readout">
      <strong>{bars.whole_capture ? words.captureTime : name}</strong>
      <strong>{formatMicroseconds(duration)}</strong>
      <span />
      {flags.length > 0 && <span class="time-readout-wide muted">{flags.join(" · ")}</span>}
      {[...bars.layers.toReversed(), ...bars.beside].flatMap(({ key, values }) => [
        <Key key={key} mark={key} children={words.measures[key]} />,
        <span key={`${key} time`}>{formatMicroseconds(values[bar] ?? Number.NaN)}</span>,
        <span key={`${key} share`} class="muted">
          {duration > 0 && values[bar] !== null && formatPercent((values[bar] ?? 0) / duration)}
        </span>,
      ])}
      {steps > 1 && (
        <>
          <Key mark="slowest">{words.slowest(bars.slowest[bar] ?? 0)}</Key>
          <span>{formatMicroseconds(bars.longest_us[bar] ?? 0)}</span>
        </>
      )}
    </div>
  );
}
