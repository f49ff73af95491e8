import { useMemo, useRef, useState } from "preact/hooks";
import {
  getEvent,
  getOutline,
  type Outline,
  type Span,
  type Subject,
  type TimelineEvent,
  traceUrl,
} from "../../api/timeline";
import { useRequest } from "../../hooks";
import { downloadUrl } from "../../lib/download";
import { t } from "../../strings";
import { Checkbox, IconButton, Notice } from "../../widgets";
import { chosenStep, type StepsProps } from "../state";
import { Details } from "./Details";
import { holds, layOut, processKey, trackKey } from "./layout";
import { Search } from "./Search";
import { clamped, padded, revealing, zoomed } from "./spans";
import { allArrows, readScoped, storedEvent, storedWindow, writeScoped } from "./state";
import { Tracks } from "./Tracks";
import type { Move } from "./useGestures";
import "./timeline.css";

export function TimelineView({ query, job }: StepsProps) {
  const subject = { job: query.job, rank: query.rank };
  const { data, error } = useRequest(
    async (signal) => ({ subject, version: job.version, outline: await getOutline(query, signal) }),
    [query.job, query.rank, query.step, job.version],
  );
  if (error || data?.subject.rank !== query.rank) {
    return <Notice error={!!error}>{error ?? t.timeline.loading}</Notice>;
  }
  if (!data.outline.tracks.length) return <Notice>{t.timeline.empty}</Notice>;
  // A job's files may change while its trace does not, and that must not disturb the view.
  const key = JSON.stringify([data.subject, data.outline.extent, data.outline.tracks]);
  return <Timeline key={key} subject={data.subject} outline={data.outline} />;
}

const spanOf = (event: TimelineEvent): Span => [event.start_us, event.start_us + event.duration_us];

function Timeline({ subject, outline }: { subject: Subject; outline: Outline }) {
  const words = t.timeline;
  const { tracks, extent, step } = outline;
  const scope = `${subject.job}/${subject.rank}`;
  const windowScope = `${scope}/${step ?? ""}`;
  const currentSpan = (): Span => {
    const [from = 0, to = 0] = readScoped(storedWindow, windowScope);
    return clamped(
      from < to ? [from, to] : padded(outline.window ?? outline.opening, 0.02),
      extent,
    );
  };
  const span = currentSpan();
  const move: Move = (change) =>
    writeScoped(storedWindow, windowScope, clamped(change(currentSpan()), extent));

  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const layout = useMemo(() => layOut(tracks, collapsed), [tracks, collapsed]);
  const expand = (...keys: string[]) =>
    setCollapsed((old) => new Set([...old].filter((key) => !keys.includes(key))));
  const toggle = (key: string) =>
    collapsed.has(key) ? expand(key) : setCollapsed(new Set([...collapsed, key]));

  const [chosenId] = readScoped(storedEvent, scope);
  const [reveals, setReveals] = useState<{ event: number } | null>(null);
  const choose = (event: number | null, reveal = false) => {
    setReveals(reveal && event !== null ? { event } : null);
    writeScoped(storedEvent, scope, event === null ? [] : [event]);
  };
  const details = useRequest(
    async (signal) => {
      if (chosenId === undefined) return undefined;
      const event = await getEvent(subject, chosenId, signal);
      const track = tracks.find((each) => holds(each, event.row));
      if (track && reveals?.event === chosenId) {
        expand(processKey(track.process), event.row > track.first_row ? trackKey(track) : "");
        move((old) => revealing(old, spanOf(event)));
      }
      return event;
    },
    [chosenId, reveals],
  );
  const chosen = chosenId === undefined || details.error ? undefined : details.data;

  const searchBox = useRef<HTMLInputElement>(null);
  const fit = () => chosen && move(() => padded(spanOf(chosen), 0.1));
  const showAll = () => move(() => padded(extent, 0.02));
  const showStep = (wanted: number | null) => () => {
    if (wanted !== null) chosenStep.value = wanted;
  };
  const shortcuts = {
    f: fit,
    0: showAll,
    "[": showStep(outline.previous_step),
    "]": showStep(outline.next_step),
    "/": () => searchBox.current?.select(),
    escape: () => choose(null),
  };
  const marked = outline.window ? step : null;
  return (
    <div class="timeline">
      <div class="timeline-bar">
        <Search from={span[0]} chosen={chosenId} input={searchBox} {...{ subject, choose }} />
        <IconButton
          icon="chevronLeft"
          label={words.previousStep}
          disabled={outline.previous_step === null}
          onClick={shortcuts["["]}
        />
        <IconButton
          icon="chevronRight"
          label={words.nextStep}
          disabled={outline.next_step === null}
          onClick={shortcuts["]"]}
        />
        <IconButton
          icon="add"
          label={words.zoomIn}
          onClick={() => move((old) => zoomed(old, 0.5))}
        />
        <IconButton
          icon="remove"
          label={words.zoomOut}
          onClick={() => move((old) => zoomed(old, 2))}
        />
        <IconButton icon="reset" label={words.whole} onClick={showAll} />
        <button
          type="button"
          class="text-button"
          onClick={() => setCollapsed(new Set(collapsed.size ? [] : tracks.map(trackKey)))}
        >
          {collapsed.size ? words.expandAll : words.collapseAll}
        </button>
        {outline.links > 0 && (
          <Checkbox
            label={words.arrows}
            checked={allArrows.value}
            onChange={(checked) => {
              allArrows.value = checked;
            }}
          />
        )}
        <span class="timeline-hint muted" title={words.hint}>
          {words.hint}
        </span>
        <IconButton
          icon="download"
          label={marked === null ? words.download : words.downloadStep(marked)}
          onClick={() => downloadUrl(traceUrl({ ...subject, step: marked }))}
        />
      </div>
      {step !== null && marked === null && <p class="tab-note">{words.unmarkedStep(step)}</p>}
      <Tracks {...{ subject, span, layout, step, chosen, move, choose, toggle, shortcuts }} />
      {details.error && <p class="tab-note">{details.error}</p>}
      {chosen && <Details event={chosen} {...{ choose, fit }} />}
    </div>
  );
}
