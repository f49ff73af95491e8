import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Finding } from "../api/findings";
import { groupBy } from "../lib/group";
import {
  findings,
  findingsError,
  findingsPending,
  rankOf,
  unlistedFindings,
} from "../state/findings";
import { booleanCodec, urlSignal } from "../state/url";
import { t } from "../strings";
import { FindingList, Icon, SeverityBadge } from "../widgets";
import { RoleEditor } from "./RoleEditor";

const AT_FIRST = 5;
const MORE = 25;

const notesOpen = urlSignal("findings.notes", false, booleanCodec);

/** Within a severity the kinds take turns, so that a sweep's common fault buries no rare one. */
function inTurns(all: readonly Finding[]): Finding[] {
  return [...groupBy(all, ({ severity, kind }) => `${severity} ${kind}`).values()]
    .flatMap((alike) => alike.map((finding, turn) => ({ finding, turn })))
    .sort((a, b) => rankOf(a.finding) - rankOf(b.finding) || a.turn - b.turn)
    .map(({ finding }) => finding);
}

interface Props {
  runCount: number;
  /** The filters, by name: a job of several ranks has findings, but is no run. */
  isShown(run: string): boolean;
}

export function Attention({ runCount, isShown }: Props) {
  const s = t.attention;
  const [editing, setEditing] = useState(false);
  const all = useMemo(
    () => inTurns(findings.value.filter(({ run }) => run === null || isShown(run))),
    [isShown, findings.value],
  );
  const bySeverity = groupBy(all, ({ severity }) => severity);
  const notes = bySeverity.get("note") ?? [];
  const grave = all.slice(0, all.length - notes.length);
  const troubled = new Set(grave.flatMap(({ run }) => run ?? [])).size;
  const settled = !findingsPending.value && !findingsError.value;
  const unlisted = unlistedFindings.value;
  const complete = unlisted <= 0 || findings.value.at(-1)?.severity === "note";
  const clear = settled && complete && grave.length === 0 && runCount > 0;
  const status = [
    troubled > 0 && s.inRuns(troubled, Math.max(troubled, runCount)),
    clear && s.checked(runCount),
    unlisted > 0 && s.unlisted(unlisted),
    findingsError.value ?? (findingsPending.value && s.checking),
  ];
  const toggleNotes = () => {
    notesOpen.value = !notesOpen.value;
  };
  return (
    <section class="attention" aria-label={t.findings.title}>
      <header>
        {clear && <Icon name="check" />}
        <h2>{clear ? s.allClear : grave.length > 0 ? s.title : t.findings.title}</h2>
        <SeverityBadge findings={bySeverity.get("error") ?? []} />
        <SeverityBadge findings={bySeverity.get("warning") ?? []} />
        <span class="attention-status muted" role="status">
          {status.filter(Boolean).join(" · ")}
        </span>
        {notes.length > 0 && (
          <button
            type="button"
            class="text-button"
            aria-expanded={notesOpen.value}
            onClick={toggleNotes}
          >
            <Icon name={notesOpen.value ? "chevronDown" : "chevronRight"} />
            {s.counts.note(notes.length)}
          </button>
        )}
        <button type="button" class="text-button" onClick={() => setEditing(true)}>
          {t.rules.roles}
        </button>
      </header>
      {(notesOpen.value ? all : grave).length > 0 && (
        <div class="attention-lists">
          {grave.length > 0 && <Some findings={grave} />}
          {notesOpen.value && notes.length > 0 && (
            <Some findings={notes} reveal={grave.length > 0} />
          )}
        </div>
      )}
      {editing && <RoleEditor onClose={() => setEditing(false)} />}
    </section>
  );
}

function Some({ findings, reveal }: { findings: readonly Finding[]; reveal?: boolean }) {
  const [limit, setLimit] = useState(AT_FIRST);
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (reveal) element.current?.scrollIntoView({ block: "nearest" });
  }, []);
  const left = findings.length - limit;
  return (
    <div ref={element}>
      <FindingList findings={findings.slice(0, limit)} withRuns />
      {left > 0 && (
        <button type="button" class="text-button" onClick={() => setLimit(limit + MORE)}>
          {t.attention.more(Math.min(left, MORE), left)}
        </button>
      )}
    </div>
  );
}
