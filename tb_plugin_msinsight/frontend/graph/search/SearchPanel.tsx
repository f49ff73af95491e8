import { useEffect, useId, useRef, useState } from "preact/hooks";
import { type Hit, searchGraph } from "../../api/graphInspect";
import { useRequest } from "../../hooks";
import { indexAfterKey } from "../../lib/keys";
import { stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { SearchBox } from "../../widgets";
import { Facts } from "../details/Facts";
import { goTo, MentionRow } from "../details/MentionRow";
import { type GraphProps, selected } from "../state";
import "./search.css";

const TYPING_PAUSE_MS = 120;
const PAGE = 10;
const LIST_KEYS = ["ArrowUp", "ArrowDown", "PageUp", "PageDown"];

const searchText = urlSignal("find", "", stringCodec);

/** The reply is for an older text until `fresh`. An empty text lets the server build its index. */
function useSearch({ query }: GraphProps, text: string) {
  const { data, error, loading } = useRequest(
    async (signal) => {
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      return { text, ...(await searchGraph(query, text, signal)) };
    },
    [query, text],
  );
  const shown = text && data?.text && !error ? data : undefined;
  return { found: shown, fresh: shown?.text === text, error: loading ? undefined : error };
}

export function SearchPanel(props: GraphProps) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const text = searchText.value.trim();
  const { found, fresh, error } = useSearch(props, text);
  const hits = found?.hits ?? [];
  const [cursorId, setCursorId] = useState(selected.peek());
  const [entered, setEntered] = useState(false);
  const cursor = Math.max(
    hits.findIndex((hit) => hit.id === cursorId),
    0,
  );
  const choose = (hit: Hit) => {
    setCursorId(hit.id);
    goTo(hit);
  };

  useEffect(() => {
    // Someone who moves through the panels with the arrow keys keeps the focus there.
    if (!document.activeElement?.matches(":focus-visible")) input.current?.focus();
  }, []);
  useEffect(() => {
    document.getElementById(`${id}-${cursor}`)?.scrollIntoView({ block: "nearest" });
  }, [cursor, found]);
  // Enter may come before the hits do.
  useEffect(() => {
    if (!entered || !fresh) return;
    setEntered(false);
    if (hits[cursor]) choose(hits[cursor]);
  }, [entered, fresh]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    if (event.key === "Enter") setEntered(true);
    if (!LIST_KEYS.includes(event.key)) return;
    event.preventDefault();
    setCursorId(hits[indexAfterKey(event.key, cursor, hits.length, PAGE) ?? 0]?.id ?? "");
  };
  const summary = found
    ? t.inspect.found(found.total, hits.length, found.regex)
    : t.inspect.searching;
  return (
    <>
      <SearchBox
        inputRef={input}
        label={t.inspect.searchLabel}
        text={searchText}
        placeholder={t.inspect.searchPlaceholder}
        aria-controls={id}
        aria-activedescendant={hits.length ? `${id}-${cursor}` : undefined}
        aria-invalid={error !== undefined}
        onKeyDown={onKeyDown}
        onType={() => {
          setCursorId("");
          setEntered(false);
        }}
      />
      <p role="status" class={error ? "notice-error" : "muted"}>
        {text && (error ?? summary)}
      </p>
      {!text && <Facts rows={t.inspect.examples} />}
      <div id={id} class="search-hits" role="listbox" aria-label={t.inspect.hits}>
        {hits.map((hit, place) => (
          <button
            key={hit.id}
            id={`${id}-${place}`}
            type="button"
            role="option"
            tabIndex={-1}
            class={place === cursor ? "search-cursor" : undefined}
            aria-selected={hit.id === selected.value}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => choose(hit)}
          >
            <MentionRow
              item={hit}
              figure={hit.shape}
              remark={hit.hidden ? t.inspect.hiddenHit : ""}
            />
          </button>
        ))}
      </div>
    </>
  );
}
