import { useSignal } from "@preact/signals";
import type { SetupRow } from "../../api/setup";
import { t } from "../../strings";
import { Pager, pageOf } from "../../widgets";

const words = t.setup;
const PAGE_SIZE = 100;

interface Props {
  title: string;
  rows: readonly SetupRow[];
  /** Shows one side's values, not two sides' differences. */
  alone: boolean;
  open: boolean;
}

export function Group({ title, rows, alone, open }: Props) {
  const page = pageOf(rows, PAGE_SIZE, useSignal(1));
  return (
    <details class="setup-group" open={open}>
      <summary>
        {title} <span class="muted">{rows.length}</span>
      </summary>
      <table aria-label={title}>
        <thead>
          <tr>
            {!alone && <th class="setup-area">{words.area}</th>}
            <th class="setup-name">{words.name}</th>
            {!alone && <th>{words.a}</th>}
            <th>{alone ? words.value : words.b}</th>
          </tr>
        </thead>
        <tbody>
          {page.items.map((row) => (
            <tr key={`${row.area} ${row.key} ${row.step}`}>
              {!alone && <td class="muted">{words.areas[row.area]}</td>}
              <th scope="row">
                <code>{row.key}</code>
                {row.secret && <span class="setup-tag">{words.secret}</span>}
                {row.step !== null && <span class="setup-tag">{words.atStep(row.step)}</span>}
                {row.rank !== null && <span class="setup-tag">{words.onRank(row.rank)}</span>}
                {row.note && <div class="muted">{row.note}</div>}
              </th>
              {!alone && <Value text={row.a} other={row.b} />}
              <Value text={row.b} other={row.a} />
            </tr>
          ))}
        </tbody>
      </table>
      <Pager label={words.pages(title)} page={page} />
    </details>
  );
}

/** In a list, such as a search path, the parts that the other side lacks are marked. */
function Value({ text, other }: { text: string | null; other: string | null }) {
  if (!text) return <td class="muted">{text === null ? words.absent : words.empty}</td>;
  const split = (whole: string) => whole.split(/([\s:;,]+)/);
  const [parts, theirs] = [split(text), new Set(split(other ?? text))];
  return (
    <td>
      <code>
        {parts.map((part, at) =>
          parts.length > 1 && !theirs.has(part) ? <mark key={at}>{part}</mark> : part,
        )}
      </code>
    </td>
  );
}
