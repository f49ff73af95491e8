/** Which cards are pinned, and which fills the screen. A card's id is `${kind}:${tag}`. */
import { batch, signal } from "@preact/signals";
import { listCodec, stringCodec, urlSignal } from "./url";

export const pins = urlSignal("pins", [], listCodec);

/** The id of the card that fills the screen, or "". */
export const fullScreenId = urlSignal("full", "", stringCodec);

/**
 * A pinned card is on the page twice, and only one copy may fill the screen. `clicked` is false
 * where the card came from a link.
 */
export const fullScreenCopy = signal<{ id: string; copy: string; clicked: boolean } | null>(null);

export function togglePin(id: string): void {
  pins.value = pins.value.includes(id)
    ? pins.value.filter((pin) => pin !== id)
    : [...pins.value, id];
}

export function enterFullScreen(id: string, copy: string, clicked: boolean): void {
  batch(() => {
    fullScreenId.value = id;
    fullScreenCopy.value = { id, copy, clicked };
  });
}

export function leaveFullScreen(): void {
  batch(() => {
    fullScreenId.value = "";
    fullScreenCopy.value = null;
  });
}
