/** Tells the server which unread runs the user is waiting for, so that it reads them first. */
import { signal } from "@preact/signals";
import { reportShown } from "../api/runs";
import { activeTab } from "./navigation";
import { selectedRuns } from "./runs";
import { reconnections } from "./server";
import { stableList } from "./stable";

/** Gathers the changes of a scroll into few requests. */
const SETTLE_MS = 120;

const onScreen = signal<readonly string[]>([]);

/** Returns what undoes it. A run may be on screen in several places. */
export function markOnScreen(name: string): () => void {
  onScreen.value = [...onScreen.peek(), name];
  return () => {
    onScreen.value = onScreen.peek().toSpliced(onScreen.peek().indexOf(name), 1);
  };
}

const unreadSelected = stableList(() =>
  selectedRuns.value.filter((run) => run.pending).map((run) => run.name),
);

/** The Overview shows rows; every other sub-tab shows the selected runs. */
function awaited(): string[] {
  const [rows, selected] = [onScreen.peek(), unreadSelected.peek()];
  const first = activeTab.peek() === "overview" ? rows : selected;
  return [...new Set([...first, ...rows, ...selected])];
}

export function reportAwaitedRuns(): void {
  let due = false;
  const report = () => {
    due = false;
    const names = awaited();
    // The order of reading is only a wish, and the next poll tells of a lost server.
    if (names.length > 0) reportShown(names).catch(() => {});
  };
  for (const cause of [onScreen, unreadSelected, activeTab, reconnections]) {
    cause.subscribe(() => {
      if (!due) setTimeout(report, SETTLE_MS);
      due = true;
    });
  }
}
