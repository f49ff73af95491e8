import { signal } from "@preact/signals";
import { formatInteger } from "../lib/format";
import { listing } from "../state/server";
import { t } from "../strings";
import { Icon, Pager, pageOf } from "../widgets";

/** The section's DOM id, for the badge that leads here. */
export const PROBLEMS_ID = "problems";
const PAGE_SIZE = 50;

const pageNumber = signal(1);

/** Everything that could not be read, each with its path, offset and cause in full. */
export function Problems() {
  const page = pageOf(listing.value?.problems ?? [], PAGE_SIZE, pageNumber);
  if (page.total === 0) return null;
  return (
    <section id={PROBLEMS_ID} class="problems" aria-label={t.overview.problems} tabIndex={-1}>
      <header>
        <Icon name="warning" />
        <h2>{t.overview.problems}</h2>
        <span class="badge">{formatInteger(page.total)}</span>
        <span class="muted">{t.overview.problemsHint}</span>
        <Pager label={t.overview.problems} page={page} />
      </header>
      <ul>
        {page.items.map(({ path, offset, message }, index) => (
          <li key={index}>
            <code>{path}</code>{" "}
            {offset !== null && <span class="muted">{t.overview.atOffset(offset)}</span>}
            <p>{message}</p>
          </li>
        ))}
      </ul>
    </section>
  );
}
