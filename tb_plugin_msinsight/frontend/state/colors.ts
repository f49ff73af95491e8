/** Each run's colour. A run keeps it while others come and go, and across reloads. */
import { signal } from "@preact/signals";
import { groupBy } from "../lib/group";
import { dark } from "./theme";

/**
 * First ten hues after Okabe and Ito, and Paul Tol, which people with colour blindness tell apart.
 * Each later one is the farthest in Oklab from all before it.
 * Each is [on light, on dark], with a contrast of at least 3:1 against that background.
 */
const PALETTE = [
  ["#0072b2", "#56b4e9"],
  ["#d55e00", "#f5862e"],
  ["#009e73", "#2fc79b"],
  ["#c2639c", "#e79cc6"],
  ["#332288", "#8c7ff0"],
  ["#b38a00", "#f0e442"],
  ["#882255", "#e0607e"],
  ["#3d9bd1", "#b8ecff"],
  ["#555555", "#b0b0b0"],
  ["#5c5200", "#a3a33a"],
  ["#875af0", "#7878a5"],
  ["#8700a5", "#e169f0"],
  ["#d2004b", "#ffd2d2"],
  ["#2d4be1", "#0f78ff"],
  ["#963c0f", "#a5785a"],
  ["#007800", "#5aff87"],
  ["#694b96", "#d2c3ff"],
  ["#e15ae1", "#b469b4"],
  ["#a57869", "#e14b0f"],
  ["#00a500", "#009600"],
  ["#004b78", "#0087c3"],
  ["#9687d2", "#c396f0"],
  ["#ff4b96", "#ff5ab4"],
  ["#b40087", "#b487a5"],
  ["#007878", "#00fff0"],
  ["#5a87ff", "#8796d2"],
  ["#5a1ec3", "#a55af0"],
  ["#ff4b4b", "#ffa596"],
  ["#005a3c", "#4b8769"],
  ["#69784b", "#69c300"],
] as const;

const STORAGE_KEY = "insight.runColors";
/** Bounds on what is remembered between visits. Later runs take colours in the order of names. */
const STORED_RUNS = 2000;
const STORED_LOGDIRS = 8;

type Stored = [logdir: string, slots: [run: string, slot: number][]][];

let logdir: string | undefined;
let slots = new Map<string, number>();
/** Goes up when the user recolours a run. What caches `runColor` depends on this and `dark`. */
export const recolorings = signal(0);

/** A `#rrggbb` colour for the present theme. A component that calls this follows the theme. */
export function runColor(name: string): string {
  recolorings.value; // Read so that the caller runs again when a run is given another colour.
  return paletteColor(slots.get(name) ?? 0);
}

/** The palette's colour number `index`, for lines that are not runs. It repeats. */
export function paletteColor(index: number): string {
  return (PALETTE[index % PALETTE.length] ?? PALETTE[0])[dark.value ? 1 : 0];
}

/** Gives each new run the colour that the fewest present runs have. */
export function assignColors(logdirs: readonly string[], names: readonly string[]): void {
  const key = logdirs.join("\n");
  if (key !== logdir) slots = new Map(load().find(([stored]) => stored === key)?.[1]);
  logdir = key;

  const newcomers = names.filter((name) => !slots.has(name));
  if (newcomers.length === 0) return;
  const holders = groupBy(names, (name) => slots.get(name));
  const uses = PALETTE.map((_, slot) => holders.get(slot)?.length ?? 0);
  for (const name of newcomers) {
    const fewest = Math.min(...uses);
    const slot = uses.indexOf(fewest);
    slots.set(name, slot);
    uses[slot] = fewest + 1;
  }
  save();
}

/** Moves a run on to the next colour that none of `others` has, or simply to the next. */
export function recolor(name: string, others: Iterable<string>): void {
  const taken = new Set([...others].map((other) => slots.get(other)));
  const present = slots.get(name) ?? 0;
  const later = PALETTE.map((_, i) => (present + i) % PALETTE.length).slice(1);
  const slot = later.find((candidate) => !taken.has(candidate)) ?? later[0] ?? 0;
  slots.delete(name);
  slots = new Map([[name, slot], ...slots]); // In front, where it is sure to be stored.
  save();
  recolorings.value += 1;
}

function load(): Stored {
  try {
    const stored: Stored = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]");
    return stored.map(([key, pairs]) => [key, [...new Map(pairs)]]);
  } catch {
    return []; // Storage is forbidden or damaged: colours follow the order of names.
  }
}

function save(): void {
  const others = load().filter(([key]) => key !== logdir);
  const stored: Stored = [[logdir ?? "", [...slots].slice(0, STORED_RUNS)], ...others];
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(stored.slice(0, STORED_LOGDIRS)));
  } catch {
    // Storage is forbidden or full: colours last until the page is reloaded.
  }
}
