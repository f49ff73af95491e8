import { useState } from "preact/hooks";
import { getText } from "../../api/media";
import { formatInteger, formatTime } from "../../lib/format";
import { numberCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { IconButton, Notice } from "../../widgets";
import { useShownRequest } from "../media/OnScreen";
import { type CardProps, MediaCard, ReplacedBadge, RunPanel, Waiting } from "../media/panels";
import { type RecordRef, useTimeline } from "../media/timeline";

const PAGE_SIZE = 5;
const FOLDED_CHARACTERS = 1000;
const FOLDED_LINES = 12;

export function TextCard({ tag, runs }: CardProps) {
  return (
    <MediaCard kind="texts" tag={tag} wide={runs.length > 1}>
      <Texts tag={tag} runs={runs} />
    </MediaCard>
  );
}

function Texts({ tag, runs }: CardProps) {
  const words = t.media.text;
  const { step, error, slider, upToStep } = useTimeline("texts", tag, runs);
  const wanted = urlSignal(`texts.page:${tag}`, 1, numberCodec(1));
  if (step === null || error) return <Waiting error={error} />;

  const lists = runs.map(({ name }) => ({ name, records: upToStep(name)?.reverse() ?? [] }));
  const pages = Math.ceil(Math.max(1, ...lists.map(({ records }) => records.length)) / PAGE_SIZE);
  const page = Math.min(Math.floor(wanted.value), pages);
  const turn = (by: number) => () => {
    wanted.value = page + by;
  };
  return (
    <>
      {slider}
      <div class="run-panels">
        {lists.map(({ name, records }) => {
          const shown = records.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
          const nothing = records.length ? words.noOlder : t.media.nothingYet(formatInteger(step));
          return (
            <RunPanel key={name} run={name}>
              {shown.length === 0 && <Notice>{nothing}</Notice>}
              <ol key={page} class="text-entries">
                {shown.map((record) => (
                  <Entry key={record.index} run={name} tag={tag} record={record} />
                ))}
              </ol>
            </RunPanel>
          );
        })}
      </div>
      {pages > 1 && (
        <div class="media-row text-pager">
          <IconButton
            icon="chevronLeft"
            label={words.newer}
            disabled={page === 1}
            onClick={turn(-1)}
          />
          {words.page(formatInteger(page), formatInteger(pages))}
          <IconButton
            icon="chevronRight"
            label={words.older}
            disabled={page === pages}
            onClick={turn(1)}
          />
        </div>
      )}
    </>
  );
}

function Entry({ run, tag, record }: { run: string; tag: string; record: RecordRef }) {
  const words = t.media.text;
  const [open, setOpen] = useState(false);
  const address = { run, tag, index: record.index };
  const { data, error } = useShownRequest(
    (signal) => getText(address, open ? null : FOLDED_CHARACTERS, signal),
    [address, record.wallTime, open],
  );
  const start = [...(data?.text.slice(0, 2 * FOLDED_CHARACTERS) ?? "")].slice(0, FOLDED_CHARACTERS);
  const folded = start.join("").split("\n", FOLDED_LINES).join("\n");
  const long = data !== undefined && [...folded].length < data.length;
  return (
    <li>
      <div class="media-row">
        <strong>{t.media.atStep(formatInteger(record.step))}</strong>
        <span class="muted">{formatTime(record.wallTime)}</span>
        {record.replaced && <ReplacedBadge />}
      </div>
      {error && <Waiting error={error} />}
      {data?.length === 0 && <span class="muted">{words.empty}</span>}
      <pre>{open ? data?.text : folded}</pre>
      {long && (
        <button
          type="button"
          class="text-button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          {open ? words.fold : words.unfold(formatInteger(data.length))}
        </button>
      )}
    </li>
  );
}
