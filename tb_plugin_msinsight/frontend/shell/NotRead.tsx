import { useEffect } from "preact/hooks";
import { markOnScreen } from "../state/shown";
import { t } from "../strings";

/** Stands for what a run holds until the server has read it, and moves the run up the queue. */
export function NotRead({ name }: { name: string }) {
  useEffect(() => markOnScreen(name), [name]);
  return <span class="not-read muted">{t.shell.notRead}</span>;
}
