import { batch, signal } from "@preact/signals";
import { OfflineError } from "../api/client";
import { connectionError, isShown, listing, reconnections } from "./server";

const LOOK_MS = 200;
const LEAST_PAUSE_MS = 500;

/**
 * A reply that the whole page shares, asked for again when the logs change, for as long as
 * something shows it. One request runs at a time, so a slow one is never starved by new data.
 */
export function liveReply<T>(
  load: () => Promise<T>,
  isPartial = (_: T) => false,
  mustWait = () => false,
) {
  let watched = false;
  let following = false;
  let answered = "";
  const error = signal<string | undefined>(undefined);
  const data = signal<T | undefined>(undefined, {
    watched() {
      watched = true;
      if (!following) void follow();
    },
    unwatched() {
      watched = false;
    },
  });

  async function ask(stamp: string): Promise<void> {
    try {
      const reply = await load();
      if (!isPartial(reply)) answered = stamp;
      batch(() => {
        error.value = undefined;
        if (JSON.stringify(reply) !== JSON.stringify(data.peek())) data.value = reply;
      });
    } catch (failure) {
      if (failure instanceof OfflineError) return;
      answered = stamp;
      error.value = (failure as Error).message;
    }
  }

  async function follow(): Promise<void> {
    following = true;
    while (watched) {
      const stamp = `${listing.peek()?.version} ${reconnections.peek()}`;
      const started = performance.now();
      const due = stamp !== answered && isShown() && !connectionError.peek() && !mustWait();
      if (due) await ask(stamp);
      const pause = due ? Math.max(LEAST_PAUSE_MS, performance.now() - started) : LOOK_MS;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    following = false;
  }

  return { data, error };
}
