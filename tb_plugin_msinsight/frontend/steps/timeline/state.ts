/** The timeline's part of the URL. */
import type { Signal } from "@preact/signals";
import { booleanCodec, listCodec, stringCodec, urlSignal } from "../../state/url";

export const searchText = urlSignal("timelineSearch", "", stringCodec);
export const allArrows = urlSignal("timelineArrows", false, booleanCodec);

/** Numbers, and last the job, rank or step that they are about: for another they mean nothing. */
export const storedWindow = urlSignal("timelineWindow", [], listCodec);
export const storedEvent = urlSignal("timelineEvent", [], listCodec);

type Scoped = Signal<readonly string[]>;

export function readScoped(stored: Scoped, scope: string): number[] {
  const numbers = stored.value.slice(0, -1).map(Number);
  return stored.value.at(-1) === scope && numbers.every(Number.isFinite) ? numbers : [];
}

export function writeScoped(stored: Scoped, scope: string, numbers: readonly number[]): void {
  const texts = numbers.map((value) => String(Number(value.toFixed(4))));
  stored.value = texts.length ? [...texts, scope] : [];
}
