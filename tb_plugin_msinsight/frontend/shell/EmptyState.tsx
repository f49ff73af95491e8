import { Problems } from "../overview/Problems";
import { listing } from "../state/server";
import { t } from "../strings";

/** Where Insight looked, and how to put something there. */
export function EmptyState() {
  const logdirs = listing.value?.logdirs ?? [];
  const { empty } = t.shell;
  // A JSON string is also a Python one, whatever the path holds.
  const directory = JSON.stringify(`${(logdirs[0] ?? "logs").replace(/\/$/, "")}/run1`);
  return (
    <div class="empty-state">
      <h2>{empty.title}</h2>
      <p>{logdirs.length > 0 ? empty.lookedIn : empty.noLogdir}</p>
      {logdirs.length > 0 && <pre>{logdirs.join("\n")}</pre>}
      <Problems />
      <p>{empty.howTo}</p>
      <h3>{empty.mindspore}</h3>
      <pre>{empty.mindsporeCode(directory)}</pre>
      <h3>{empty.pytorch}</h3>
      <pre>{empty.pytorchCode(directory)}</pre>
    </div>
  );
}
