/** The small pieces that the views of a job's figures are made of. */
import type { ComponentChildren } from "preact";
import type { Finding } from "../../api/findings";
import type { Bars, Range } from "../../api/stepSummary";
import { formatInteger } from "../../lib/format";
import { type Tick, timeTicks, valueTicks } from "../../lib/scales";
import { FindingList } from "../../widgets";
import "./charts.css";

export function Section(props: {
  title: string;
  /** Stands beside the title. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="time-section" aria-label={props.title}>
      <header>
        <h3>{props.title}</h3>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

export interface Figure {
  label: string;
  value: string;
  note?: string;
}

export function Figures({ figures }: { figures: readonly (Figure | false | null)[] }) {
  return (
    <dl class="time-figures">
      {figures.map(
        (figure) =>
          figure && (
            <div key={figure.label}>
              <dt>{figure.label}</dt>
              <dd>
                {figure.value} {figure.note && <small>{figure.note}</small>}
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A sample of a chart's mark, with its name. */
export function Key(props: { mark: string; hint?: string; children: ComponentChildren }) {
  return (
    <span class="time-key" title={props.hint}>
      <i data-mark={props.mark} />
      {props.children}
    </span>
  );
}

/** Shares from 0 to 1 laid end to end, for a table's cell. */
export function Meter(props: { shares: Record<string, number>; children?: ComponentChildren }) {
  return (
    <span class="time-meter">
      <span class="time-meter-track">
        {Object.entries(props.shares).map(([mark, share]) => (
          <i key={mark} data-mark={mark} style={{ width: `${100 * Math.min(1, share || 0)}%` }} />
        ))}
      </span>
      {props.children && <span class="time-meter-value">{props.children}</span>}
    </span>
  );
}

/** Round ticks in one unit, with as many digits as tell them apart. */
export function microsecondTicks([low, high]: Range, most: number): Tick[] {
  const size = Math.max(-low, high);
  const [scale, unit] = size >= 1e6 ? [1e6, "s"] : size >= 1e3 ? [1e3, "ms"] : [1, "µs"];
  return valueTicks([low / scale, high / scale], most).map(({ value, label }) => ({
    value: value * scale,
    label: value === 0 ? label : `${label} ${unit}`,
  }));
}

/** For columns that each reach from a first to a last step. A value is counted in columns. */
export function stepTicks({ first, last }: Pick<Bars, "first" | "last">, room: number): Tick[] {
  const [low = 0, high = 0] = [first[0], last.at(-1)];
  const consecutive = first.every((step, bar) => bar === 0 || step === (last[bar - 1] ?? 0) + 1);
  if (consecutive && first.length > room * 2) {
    return timeTicks([low, high], room, "step").map(({ value, label }) => ({
      value: ((value - low + 0.5) / (high - low + 1)) * first.length,
      label,
    }));
  }
  const stride = Math.ceil(first.length / (room * 2));
  return first.flatMap((step, bar) =>
    bar % stride ? [] : [{ value: bar + 0.5, label: formatInteger(step) }],
  );
}

/** The findings whose evidence is this very view, and so need no link to it. */
export function ViewFindings({ findings }: { findings: readonly Finding[] }) {
  if (findings.length === 0) return null;
  return <FindingList findings={findings.map((finding) => ({ ...finding, link: {} }))} />;
}
