/**
 * Takes the place of state/hash.ts in a report. A file has no TensorBoard around it, and a viewer
 * of attachments may forbid it to touch the address, so its state stays in memory.
 */
import type * as hash from "../state/hash";

export const isActiveTab: typeof hash.isActiveTab = () => true;

/** The findings are already worded, so the language is the one that the report was written in. */
export const readHash: typeof hash.readHash = () =>
  new Map([["lang", document.documentElement.lang]]);

export const writeHash: typeof hash.writeHash = () => {};

export const pushHistory: typeof hash.pushHistory = () => {};
