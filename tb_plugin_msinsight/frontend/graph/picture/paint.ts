/** The colours of boxes, and the legend that explains them. All are plain, so they export. */
import { type Channels, type Item, isGroup } from "../../api/graph";
import { formatMicroseconds } from "../../lib/format";
import { paletteColor } from "../../state/colors";
import { themeColor } from "../../state/theme";
import { t } from "../../strings";
import type { Coloring, Marking } from "../state";
import { FAMILY_COLORS, familyOf } from "./families";
import { largest } from "./geometry";
import type { Scene } from "./scene";

export interface Swatch {
  fill: string;
  stroke: string;
  /** Outlined by a marking. */
  marked?: boolean;
}

export interface Look extends Swatch {
  faded: boolean;
  /** Numbers on the box's upper edge. */
  tags: { text: string; color: string }[];
}

export type Theme = ReturnType<typeof readTheme>;
export type LegendEntry = Swatch & { label: string };

export interface Paint {
  theme: Theme;
  look(item: Item, open: boolean): Look;
  legend: LegendEntry[];
}

interface Scheme {
  swatch(item: Item): Swatch;
  tags(item: Item): Look["tags"];
  legend: LegendEntry[];
}

const GREY = 8;
/** The common types keep their colours from graph to graph; the rest share one. */
const DTYPE_COLORS = new Map(
  ["float32", "float16", "bfloat16", "float64", "int32", "int64", "bool"].map((name, i) => [
    name,
    i,
  ]),
);

function readTheme() {
  return {
    surface: themeColor("--surface"),
    text: themeColor("--text"),
    muted: themeColor("--text-muted"),
    border: themeColor("--control-border"),
    accent: themeColor("--accent"),
    accentText: themeColor("--accent-text"),
    error: themeColor("--error"),
    good: themeColor("--good"),
    focus: themeColor("--focus"),
    font: themeColor("--font"),
  };
}

/** `share` of `color` on `base`; both are `#rgb` or `#rrggbb`. */
function mix(base: string, color: string, share: number): string {
  const channels = (hex: string) =>
    (hex.length === 4 ? hex.replace(/\w/g, "$&$&") : hex)
      .match(/\w\w/g)
      ?.map((pair) => parseInt(pair, 16)) ?? [];
  const over = channels(color);
  const mixed = channels(base).map((under, i) =>
    Math.round(under + ((over[i] ?? 0) - under) * share),
  );
  return `rgb(${mixed.join()})`;
}

function tinted({ surface }: Theme, index: number): Swatch {
  const color = paletteColor(index);
  return index === GREY
    ? { fill: mix(surface, color, 0.1), stroke: mix(surface, color, 0.7) }
    : { fill: mix(surface, color, 0.2), stroke: color };
}

function byFamily(theme: Theme, items: Item[]): Scheme {
  const present = new Set(items.filter(({ kind }) => kind !== "phase").map(familyOf));
  return {
    swatch: (item) => tinted(theme, FAMILY_COLORS.get(familyOf(item)) ?? GREY),
    tags: () => [],
    legend: [...FAMILY_COLORS]
      .filter(([family]) => present.has(family))
      .map(([family, color]) => ({ ...tinted(theme, color), label: t.picture.families[family] })),
  };
}

function byDtype(theme: Theme, items: Item[]): Scheme {
  const swatch = (dtype: string) => tinted(theme, dtype ? (DTYPE_COLORS.get(dtype) ?? 9) : GREY);
  return {
    swatch: ({ dtype }) => swatch(dtype),
    tags: () => [],
    legend: [...new Set(items.map(({ dtype }) => dtype))]
      .sort()
      .map((dtype) => ({ ...swatch(dtype), label: dtype || t.picture.unknownDtype })),
  };
}

/** By the square root of the share of the largest, so that small values still show. */
function byHeat(
  theme: Theme,
  items: Item[],
  sums: Record<string, number>,
  spell: (value: number) => string,
): Scheme {
  const most = largest(items.map(({ id }) => sums[id] ?? 0));
  const swatch = (value: number): Swatch =>
    value > 0
      ? {
          fill: mix(theme.surface, theme.accent, 0.08 + 0.55 * Math.sqrt(value / most)),
          stroke: theme.accent,
        }
      : { fill: theme.surface, stroke: theme.border };
  return {
    swatch: ({ id }) => swatch(sums[id] ?? 0),
    tags: ({ id }) => (sums[id] ? [{ text: spell(sums[id]), color: theme.accentText }] : []),
    legend: [...new Set([most, most / 4, most / 25, 0])].map((value) => ({
      ...swatch(value),
      label: spell(value),
    })),
  };
}

/** An item takes the gravest mark of the nodes inside it. */
function byDivergence(theme: Theme, channels: Channels): Scheme {
  const tint = (color: string, share: number) => ({
    fill: mix(theme.surface, color, share),
    stroke: color,
  });
  const swatches = {
    first: { ...tint(theme.error, 0.45), marked: true },
    origin: tint(theme.error, 0.2),
    inherited: tint(theme.accent, 0.16),
    agrees: tint(theme.good, 0.1),
    none: { fill: theme.surface, stroke: theme.border },
  };
  const marks = Object.keys(swatches) as (keyof typeof swatches)[];
  const markOf = ({ id }: Item) => marks.find((mark) => channels[mark]?.[id]) ?? "none";
  return {
    swatch: (item) => swatches[markOf(item)],
    tags: (item) =>
      markOf(item) === "first" ? [{ text: t.divergence.marks.first, color: theme.error }] : [],
    legend: marks.map((mark) => ({ ...swatches[mark], label: t.divergence.marks[mark] })),
  };
}

/** `heat` and `marks` are the replies for the coloring's overlay and the marking's, once there. */
export function paintOf(
  scene: Scene | undefined,
  coloring: Coloring,
  heat: Channels | undefined,
  marking: Marking | undefined,
  marks: Channels | undefined,
): Paint {
  const theme = readTheme();
  const items = [...(scene?.boxes.values() ?? [])]
    .filter(({ open }) => !open)
    .map(({ item }) => item);
  const spell = coloring === "time" ? formatMicroseconds : t.picture.compact;
  const scheme =
    coloring === "type"
      ? byFamily(theme, items)
      : coloring === "dtype"
        ? byDtype(theme, items)
        : coloring === "divergence"
          ? byDivergence(theme, heat ?? {})
          : byHeat(theme, items, Object.values(heat ?? {})[0] ?? {}, spell);
  const channels = (marking?.channels ?? []).map(({ name, label, color }) => ({
    label,
    color: color.replace(/var\((.+)\)/, (_, variable) => themeColor(variable)),
    sums: marks?.[name] ?? {},
  }));
  const frame = { fill: theme.muted, stroke: theme.border };

  function look(item: Item, open: boolean): Look {
    if (open) return { ...frame, faded: false, tags: scheme.tags(item) };
    const hits = channels.filter(({ sums }) => sums[item.id]);
    const counts = isGroup(item)
      ? hits.map(({ sums, color }) => ({ text: t.picture.compact(sums[item.id] ?? 0), color }))
      : [];
    const quiet = item.kind === "phase" && coloring === "type";
    return {
      ...(quiet ? { fill: theme.surface, stroke: theme.border } : scheme.swatch(item)),
      ...(item.kind === "missing" && { stroke: theme.error }),
      ...(hits[0] && { stroke: hits[0].color, marked: true }),
      faded: Boolean(marks && marking?.fade) && hits.length === 0,
      tags: [...scheme.tags(item), ...counts],
    };
  }
  const outlines = channels.map(({ label, color }) => ({
    label,
    fill: theme.surface,
    stroke: color,
    marked: true,
  }));
  return { theme, look, legend: [...outlines, ...scheme.legend] };
}
