/** What is written on an item's box, and how large that makes the box. */
import { type GroupItem, type Item, isGroup, type NodeItem } from "../../api/graph";
import { themeColor } from "../../state/theme";
import { t } from "../../strings";
import { labelText } from "../labels";
import { largest, type Size } from "./geometry";

export const TEXT_STYLES = {
  title: { size: 13, weight: 600 },
  type: { size: 12, weight: 400 },
  badge: { size: 12, weight: 600 },
  warning: { size: 11, weight: 600 },
  detail: { size: 10.5, weight: 400 },
} as const;
export type TextStyle = keyof typeof TEXT_STYLES;

/** A piece of text, placed from the box's top left corner. */
export interface Writing {
  text: string;
  style: TextStyle;
  x: number;
  y: number;
}

export interface Face extends Size {
  writings: Writing[];
}

/** The height of a box with one line, and of an open scope's heading. */
export const HEADING = 23;
/** The room for a scope's button, left of its text. */
export const BUTTON = 22;
const [PADDING, SPACE, LINE, LONGEST] = [9, 7, 12, 40];

type Line = [text: string, style: TextStyle][];

let ruler: { context: CanvasRenderingContext2D | null; font: string } | undefined;

export function textWidth(text: string, style: TextStyle): number {
  ruler ??= {
    context: document.createElement("canvas").getContext("2d"),
    font: themeColor("--font"),
  };
  const { size, weight } = TEXT_STYLES[style];
  if (!ruler.context) return text.length * size * 0.6;
  ruler.context.font = `${weight} ${size}px ${ruler.font}`;
  return ruler.context.measureText(text).width;
}

/** Cut in the middle, and without the characters that an SVG file cannot hold. */
export function shortened(text: string, longest = LONGEST): string {
  const letters = [...text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD")];
  if (letters.length > longest) letters.splice(longest / 2, letters.length - longest + 1, "…");
  return letters.join("");
}

export function faceOf(item: Item, open: boolean): Face {
  const details = isGroup(item) ? groupDetails(item) : nodeDetails(item);
  const lines = open ? [[...heading(item), ...details.flat()]] : [heading(item), ...details];
  const left = isGroup(item) ? BUTTON : PADDING;
  const writings: Writing[] = [];
  const ends = lines.map((line, number) => {
    let x = left;
    for (const [text, style] of line.filter(([text]) => text)) {
      writings.push({ text, style, x, y: 16 + number * (LINE + 0.5) });
      x += textWidth(text, style) + SPACE;
    }
    return x - SPACE;
  });
  const width = Math.ceil(Math.max(48, largest(ends) + PADDING));
  return { width, height: HEADING + (lines.length - 1) * LINE, writings };
}

function heading(item: Item): Line {
  const title = labelText(item);
  return [
    [shortened(title), "title"],
    [item.type === title ? "" : shortened(item.type), "type"],
    [item.call ? t.picture.call(item.call) : "", "detail"],
    [item.repeat > 1 ? t.picture.times(item.repeat) : "", "badge"],
  ];
}

function groupDetails({ operators, parameters, holds, children }: GroupItem): Line[] {
  const counts = operators ? t.picture.counts(operators, parameters) : t.picture.items(children);
  const held = holds ? t.picture.holds(shortened(holds.type), holds.count) : "";
  return [[[held ? `${counts} · ${held}` : counts, "detail"]]];
}

function nodeDetails({ attached, note, kind, shape }: NodeItem): Line[] {
  const names = attached.map(({ label, shape }) => `${shortened(lastName(label), 24)} ${shape}`);
  const lines: Line[] = [];
  for (let first = 0; first < names.length; first += 2) {
    lines.push([[names.slice(first, first + 2).join(" · "), "detail"]]);
  }
  if (kind === "parameter" && shape) lines.push([[shape, "detail"]]);
  if (kind !== "parameter" && shape.includes("?")) lines.push([[t.dtypes.dynamic, "detail"]]);
  if (kind === "missing") lines.push([[t.picture.missing, "warning"]]);
  if (note === "no_body") lines.push([[t.picture.noBody, "warning"]]);
  return lines;
}

/** `weight` of `layer1.0.conv1.weight`: the box already says whose it is. */
function lastName(name: string): string {
  return name.split(/[./](?=[^\d./])/).at(-1) ?? name;
}
