/** View state that lives in the URL, so that it survives a reload and can be shared. */
import { batch, type Signal, signal } from "@preact/signals";
import type { Codec } from "./codecs";
import { isActiveTab, pushHistory, readHash, writeHash } from "./hash";

export * from "./codecs";

/** Browsers refuse a page that rewrites its URL on every step of a slider. */
const WRITE_INTERVAL_MS = 350;

const bindings = new Map<string, { state: Signal<unknown>; restore(): void }>();
let entries = readHash();
let writeTimer: number | undefined;
let writeWanted = false;

/**
 * A signal kept in the URL under `key`; a value equal to `fallback` takes no room there.
 * Asking for a key again gives the same signal, so a card may build a key from its tag.
 */
export function urlSignal<T>(key: string, fallback: T, codec: Codec<T>): Signal<T> {
  const known = bindings.get(key);
  if (known) return known.state as Signal<T>;

  const read = (): T => {
    const text = entries.get(key);
    const value = text === undefined ? undefined : codec.decode(text);
    return value === undefined ? fallback : value;
  };
  const spell = (value: T) => (value === fallback ? undefined : codec.encode(value));
  const blank = fallback === null || fallback === undefined ? undefined : codec.encode(fallback);
  const state = signal(read());
  state.subscribe((value) => {
    const text = spell(value);
    store(key, text === blank ? undefined : text);
  });
  const restore = () => {
    if (spell(read()) !== spell(state.peek())) state.value = read();
  };
  bindings.set(key, { state, restore });
  return state;
}

function store(key: string, text: string | undefined): void {
  if (entries.get(key) === text) return;
  if (text === undefined) entries.delete(key);
  else entries.set(key, text);
  scheduleWrite();
}

function scheduleWrite(): void {
  writeWanted = true;
  if (writeTimer === undefined) writeTimer = setTimeout(write);
}

function write(): void {
  writeTimer = writeWanted ? setTimeout(write, WRITE_INTERVAL_MS) : undefined;
  if (writeWanted && isActiveTab()) writeHash(entries);
  writeWanted = false;
}

/** Brings the URL up to date at once, before the page is left. */
export function flushUrl(): void {
  if (isActiveTab()) writeHash(entries);
}

/**
 * Sets several keys at once, as a finding's link does. The others keep their values. The back
 * button undoes a link to another sub-tab.
 */
export function followLink(link: Readonly<Record<string, string>>): void {
  if (link.tab !== undefined && link.tab !== entries.get("tab")) {
    flushUrl();
    pushHistory();
  }
  for (const [key, text] of Object.entries(link)) store(key, text);
  batch(() => {
    for (const key of Object.keys(link)) bindings.get(key)?.restore();
  });
}

/** Follows a pasted link and the browser's back button. */
export function followHash(): void {
  let away = false;
  const onChange = () => {
    const returned = away;
    away = !isActiveTab();
    if (away) return;
    const found = readHash();
    // Coming back from another of TensorBoard's tabs, which may have dropped our entries.
    if (returned && found.size === 0) return scheduleWrite();
    entries = found;
    batch(() => {
      for (const binding of bindings.values()) binding.restore();
    });
  };
  // The new URL is there a task before its hashchange, and a write in between would undo it.
  const dropWrite = () => {
    writeWanted = false;
  };
  parent.addEventListener("popstate", dropWrite);
  parent.addEventListener("hashchange", onChange);
  addEventListener("pagehide", () => {
    parent.removeEventListener("popstate", dropWrite);
    parent.removeEventListener("hashchange", onChange);
  });
}
