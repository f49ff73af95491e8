import { useMemo, useState } from "preact/hooks";
import { type Flame, type Frame, getFlame } from "../../api/stepOperators";
import { useRequest } from "../../hooks";
import { formatAlignedPercent, formatMicroseconds } from "../../lib/format";
import { paletteColor } from "../../state/colors";
import { t } from "../../strings";
import { Notice, Tooltip } from "../../widgets";
import { Controls, Notes, search, side } from "../operators/Controls";
import type { StepsProps } from "../state";
import { type Box, layOut, neighbour } from "./layout";
import "./flame.css";

const ROW_HEIGHT = 24;
const COLORS = { root: 8, module: 0, span: 4, loader: 3, operator: 1, kernel: 2 };
const words = t.stepFlame;

const tint = (kind: Frame["kind"]) => ({ "--tint": paletteColor(COLORS[kind]) });
const nameOf = (frame: Pick<Frame, "id" | "name">) => (frame.id ? frame.name : words.all);

export function FlameView({ query, job }: StepsProps) {
  // Frames are numbered anew for each of these.
  const key = JSON.stringify([query, side.value, job.version]);
  const [zoom, setZoom] = useState({ key, root: 0 });
  const root = zoom.key === key ? zoom.root : 0;
  const { data, error } = useRequest(
    (signal) => getFlame({ ...query, side: side.value, search: search.value }, root, signal),
    [key, root, search.value],
  );
  if (error || !data) return <Notice error={!!error}>{error ?? t.steps.loading}</Notice>;
  const zoomTo = (id: number) => setZoom({ key, root: id });
  const { total_us: shown = 0, matched_us: matched = 0 } = data.frames[0] ?? {};
  const kinds = new Set(data.frames.filter(({ id }) => id).map(({ kind }) => kind));
  return (
    <>
      <div class="tab-bar inner-bar operators-bar">
        <Controls coverage={data} />
        <span aria-live="polite">
          {search.value.trim() &&
            words.matched(
              formatMicroseconds(matched),
              formatAlignedPercent(matched / (shown || 1)),
            )}
        </span>
        {[...kinds].map((kind) => (
          <span key={kind} class="flame-key" style={tint(kind)}>
            {words.kinds[kind]}
          </span>
        ))}
        <span class="operators-sum muted">
          {t.stepOperators.covers(formatMicroseconds(data.total_us), data.steps, data.mean_step)}
        </span>
      </div>
      <Notes notes={[...data.notes, words.keys]} />
      {data.path.length > 0 && (
        <nav class="flame-path" aria-label={words.path}>
          {data.path.map((frame) => (
            <button key={frame.id} type="button" onClick={() => zoomTo(frame.id)}>
              {nameOf(frame)}
            </button>
          ))}
        </nav>
      )}
      {data.total_us ? <Stacks flame={data} zoomTo={zoomTo} /> : <Notice>{words.empty}</Notice>}
    </>
  );
}

function Stacks({ flame, zoomTo }: { flame: Flame; zoomTo(id: number): void }) {
  const boxes = useMemo(() => layOut(flame.frames), [flame]);
  const [cursor, setCursor] = useState(0);
  const [hover, setHover] = useState<{ box: Box; x: number; y: number }>();
  const current = boxes.find(({ id }) => id === cursor) ?? boxes[0];
  const searching = search.value.trim() !== "";
  const figures = (box: Box) =>
    words.figures(
      formatMicroseconds(box.total_us),
      formatAlignedPercent(box.total_us / flame.total_us),
      formatMicroseconds(box.self_us),
      box.calls,
    );

  function onKeyDown(event: KeyboardEvent, box: Box) {
    if (event.key === "Escape") zoomTo(flame.path.at(-1)?.id ?? 0);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const next = neighbour(boxes, box, event.key);
    if (next) document.getElementById(`flame-${next.id}`)?.focus();
  }

  const buttons = useMemo(
    () =>
      boxes.map((box) => (
        <button
          key={box.id}
          id={`flame-${box.id}`}
          type="button"
          class={searching && !box.hit ? (box.matched_us ? "holds" : "faded") : undefined}
          style={{
            ...tint(box.kind),
            top: box.depth * ROW_HEIGHT,
            left: `${100 * box.left}%`,
            width: `${100 * box.width}%`,
          }}
          tabIndex={box === current ? 0 : -1}
          aria-label={`${nameOf(box)}: ${figures(box)}`}
          onClick={() => zoomTo(box === boxes[0] ? Math.max(0, box.parent) : box.id)}
          onFocus={() => setCursor(box.id)}
          onKeyDown={(event) => onKeyDown(event, box)}
          onPointerMove={(event) => setHover({ box, x: event.clientX, y: event.clientY })}
        >
          {box.width > 0.015 && nameOf(box)}
        </button>
      )),
    [boxes, current, searching, paletteColor(0)],
  );
  const height = (Math.max(...boxes.map(({ depth }) => depth)) + 1) * ROW_HEIGHT;
  return (
    <>
      <div class="flame" style={{ height }} onPointerLeave={() => setHover(undefined)}>
        {buttons}
      </div>
      {current && <Notes notes={[`${nameOf(current)}: ${figures(current)}`]} />}
      {hover && boxes.includes(hover.box) && (
        <Tooltip x={hover.x} y={hover.y}>
          <div class="flame-name">{nameOf(hover.box)}</div>
          {figures(hover.box)}
        </Tooltip>
      )}
    </>
  );
}
