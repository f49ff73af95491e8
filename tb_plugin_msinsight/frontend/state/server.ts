/** What the server last said, kept fresh by polling. */

import { batch, signal } from "@preact/signals";
import { getListing, getStatus, type Listing, type RunInfo, type Status } from "../api/runs";
import { clamp } from "../lib/clamp";
import { keepIfSame } from "../lib/same";
import { compareText } from "../lib/sort";
import { assignColors } from "./colors";

const POLL_MS = 1000;
const POLL_WHILE_LOADING_MS = 400;
const TIMEOUT_MS = 60_000;

/** Null until the first reply. */
export const listing = signal<Listing | null>(null);
export const status = signal<Status | null>(null);
/** Why the last poll failed, or null. */
export const connectionError = signal<Error | null>(null);
/** Goes up when a lost server answers again. It may be a new process: ask for everything anew. */
export const reconnections = signal(0);

let timer: number | undefined;
let polling = false;

/** Asks now, and from then on regularly for as long as the page can be seen. */
export async function poll(): Promise<void> {
  if (polling) return;
  clearTimeout(timer);
  const started = performance.now();
  polling = true;
  if (isShown() || !listing.peek()) {
    await update().catch((error: Error) => {
      connectionError.value = error;
    });
  }
  polling = false;
  // A slow listing (thousands of live runs) must leave the server time for the charts.
  const pause = status.peek()?.loading ? POLL_WHILE_LOADING_MS : POLL_MS;
  timer = setTimeout(poll, clamp(performance.now() - started, pause, 5 * POLL_MS));
}

/** TensorBoard keeps the frames of its other tabs alive, but invisible. */
export function isShown(): boolean {
  return (
    !document.hidden &&
    (!frameElement || parent.getComputedStyle(frameElement).visibility === "visible")
  );
}

async function update(): Promise<void> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const wasLost = connectionError.peek() !== null;
  const known = wasLost ? null : listing.peek();
  const now = await getStatus(timeout);
  const stale = now.version !== known?.version || now.loading !== known.loading;
  const fresh = stale ? await getListing(timeout, known) : null;
  batch(() => {
    status.value = fresh ?? now;
    connectionError.value = null;
    if (wasLost) reconnections.value += 1;
    if (fresh) adopt(fresh, known?.runs ?? []);
  });
}

/** A run that did not change stays the same object, so that views can compare by identity. */
function adopt(fresh: Listing, previous: RunInfo[]): void {
  let known: Map<string, RunInfo> | undefined;
  const runs = fresh.runs.map((run, index) => {
    let old = previous[index];
    if (old?.name !== run.name) {
      known ??= new Map(previous.map((each) => [each.name, each]));
      old = known.get(run.name);
    }
    return old?.version === run.version && old.pending === run.pending ? old : run;
  });
  if (runs.some((run, index) => run.name !== previous[index]?.name)) {
    runs.sort((a, b) => compareText(a.name, b.name));
    assignColors(
      fresh.logdirs,
      runs.map((run) => run.name),
    );
  }
  listing.value = { ...fresh, runs: keepIfSame(previous, runs) };
}
