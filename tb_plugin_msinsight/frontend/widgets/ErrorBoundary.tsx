import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { t } from "../strings";
import { Notice } from "./Notice";

/** Keeps a failure inside one part of the page. `name` says which part. */
export function ErrorBoundary({ name, children }: { name: string; children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary((caught) => console.error(caught));
  if (!error) return <>{children}</>;
  return (
    <Notice error>
      <p>{t.shell.crashed(name, error instanceof Error ? error.message : String(error))}</p>
      <button type="button" class="text-button" onClick={retry}>
        {t.shell.tryAgain}
      </button>
    </Notice>
  );
}
