import type { Label } from "../api/graph";
import { t } from "../strings";

/** What to call an item on the page. */
export function labelText({ kind, label }: Pick<Label, "kind" | "label">): string {
  return (kind === "phase" || kind === "role" ? t.graph.groups[label] : undefined) ?? label;
}
