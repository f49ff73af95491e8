import type { ComponentChildren } from "preact";

/** Stands in the middle of a card or a tab that has nothing else to show. */
export function Notice({ error, children }: { error?: boolean; children: ComponentChildren }) {
  return (
    <div class={error ? "notice notice-error" : "notice"} role={error ? "alert" : undefined}>
      {children}
    </div>
  );
}
