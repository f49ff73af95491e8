/** Each run's colour. A run keeps it while others come and go, and across reloads. */
import { signal } from "@preact/signals";
import { dark } from "./theme";

/**
 * Hues after Okabe and Ito, and Paul Tol, which people with colour blindness tell apart.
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
  const uses = PALETTE.map((_, slot) => names.filter((name) => slots.get(name) === slot).length);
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
