import type { Ref } from "preact";
import { useState } from "preact/hooks";
import { getMatch, type SearchStart, type Subject } from "../../api/timeline";
import { useRequest } from "../../hooks";
import { formatInteger } from "../../lib/format";
import { t } from "../../strings";
import { IconButton, SearchBox } from "../../widgets";
import { searchText } from "./state";

interface Props {
  subject: Subject;
  /** Where the window begins: the first jump goes to the first match from there. */
  from: number;
  chosen: number | undefined;
  choose(event: number, reveal: boolean): void;
  input: Ref<HTMLInputElement>;
}

/** Typing counts and marks the matches; only a jump moves the view. */
export function Search({ subject, from, chosen, choose, input }: Props) {
  const text = searchText.value.trim();
  const [jump, setJump] = useState<SearchStart | null>(null);
  const { data: match, error } = useRequest(
    async (signal) => {
      if (!text) return null;
      const found = await getMatch(subject, text, jump ?? { from }, signal);
      if (jump && found.event !== null) choose(found.event, true);
      return found;
    },
    [text, jump],
  );
  const onMatch = chosen !== undefined && chosen === match?.event;
  const go = (back: boolean) => {
    if (back) setJump({ before: chosen ?? match?.event ?? 0 });
    else setJump(onMatch ? { after: chosen } : { from });
  };
  const count = formatInteger(match?.count ?? 0);
  const status = !match?.count
    ? t.timeline.noMatch
    : onMatch
      ? t.timeline.place(formatInteger((match.place ?? 0) + 1), count)
      : t.timeline.found(count);
  return (
    <>
      <SearchBox
        inputRef={input}
        label={t.timeline.search}
        text={searchText}
        onType={() => setJump(null)}
        onKeyDown={(event) => event.key === "Enter" && !event.isComposing && go(event.shiftKey)}
      />
      <IconButton
        icon="arrowUp"
        label={t.timeline.previousMatch}
        disabled={!match?.count}
        onClick={() => go(true)}
      />
      <IconButton
        icon="arrowDown"
        label={t.timeline.nextMatch}
        disabled={!match?.count}
        onClick={() => go(false)}
      />
      <span class="timeline-count muted" role="status">
        {error ?? (match && status)}
      </span>
    </>
  );
}
