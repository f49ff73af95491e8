import { useMemo, useRef, useState } from "preact/hooks";
import { type ErrorCurve, getErrors, type Point } from "../../api/divergence";
import type { PrecisionQuery } from "../../api/precision";
import { useRequest, useSize } from "../../hooks";
import { formatInteger } from "../../lib/format";
import { AS_VERTICAL, indexAfterKey } from "../../lib/keys";
import { t } from "../../strings";
import { Notice, Tooltip } from "../../widgets";
import { chosenEntry } from "../state";
import { ErrorPlot } from "./ErrorPlot";
import { errorAgainst, STATUSES, StatusLabel } from "./parts";
import { BOTTOM, HEIGHT, scalesOf, TOP } from "./scales";

type Range = { start: number; end: number } | undefined;

const DRAG_PIXELS = 5;

interface Props {
  query: PrecisionQuery;
  /** Changes when the comparison does. */
  state: string;
  moment: string;
  chosen: Point | undefined;
}

export function ErrorChart({ query, state, moment, chosen }: Props) {
  const words = t.divergence;
  const [range, setRange] = useState<Range>();
  const { data, error } = useRequest((signal) => getErrors(query, range, signal), [state, range]);
  const span = data ? data.end - data.start : 0;
  return (
    <section class="divergence-chart">
      <header>
        <h3>{words.curve}</h3>
        <span class="muted">{moment}</span>
        {STATUSES.filter((status) => data?.counts[status]).map((status) => (
          <span key={status}>
            <StatusLabel status={status} />{" "}
            <span class="muted">{formatInteger(data?.counts[status] ?? 0)}</span>
          </span>
        ))}
        <span class="divergence-dashes">{words.tolerance}</span>
        <span class="divergence-onward muted">
          {data && data.points.length < span ? words.reduced(span) : words.curveHint}
        </span>
        {range && (
          <button type="button" class="text-button" onClick={() => setRange(undefined)}>
            {words.showAll}
          </button>
        )}
      </header>
      <div style={{ height: HEIGHT }}>
        {error && <Notice error>{error}</Notice>}
        {data && !error && <Surface curve={data} chosen={chosen} onZoom={setRange} />}
      </div>
    </section>
  );
}

function Surface(props: { curve: ErrorCurve; chosen: Point | undefined; onZoom(to: Range): void }) {
  const { curve, chosen, onZoom } = props;
  const { points } = curve;
  const ref = useRef<HTMLDivElement>(null);
  const { width } = useSize(ref);
  const scales = useMemo(() => scalesOf(curve, width), [curve, width]);
  const plot = useMemo(() => <ErrorPlot {...{ curve, scales, width }} />, [scales]);
  const [hovered, setHovered] = useState<Point>();
  const [drag, setDrag] = useState<[number, number]>();
  const box = () => ref.current?.getBoundingClientRect() ?? new DOMRect();
  const inView = (point: Point | undefined): point is Point =>
    point !== undefined && point.index >= curve.start && point.index < curve.end;

  const pointAt = (event: MouseEvent) => {
    const { left, top } = box();
    const distance = (point: Point) =>
      Math.hypot(
        scales.x(point.index) + left - event.clientX,
        (scales.y(point) + top - event.clientY) / 3,
      );
    let best = points[0];
    for (const point of points) if (best && distance(point) < distance(best)) best = point;
    return best;
  };
  const choose = (point: Point | undefined) => {
    if (point) chosenEntry.value = point.key;
  };
  const onPointerUp = (event: PointerEvent) => {
    if (!drag) return;
    setDrag(undefined);
    const ends = [drag[0], event.clientX - box().left];
    const [left, right] = [Math.min(...ends), Math.max(...ends)];
    if (right - left < DRAG_PIXELS) choose(pointAt(event));
    else onZoom({ start: scales.indexAt(left), end: scales.indexAt(right) + 1 });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const current = [hovered, chosen].find(inView) ?? points[0];
    if (!current) return;
    const at = points.findIndex(({ index }) => index >= current.index);
    const next = indexAfterKey(AS_VERTICAL[event.key] ?? event.key, at, points.length, 20);
    const reach = Math.ceil((curve.end - curve.start) / 8);
    if (next !== null) setHovered(points[next]);
    else if (event.key === "Enter" || event.key === " ") choose(current);
    else if (event.key === "0") onZoom(undefined);
    else if (event.key === "+" || event.key === "=") {
      onZoom({ start: Math.max(0, current.index - reach), end: current.index + reach + 1 });
    } else return;
    event.preventDefault();
  };
  return (
    <div
      ref={ref}
      class="divergence-surface"
      role="application"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys.
      tabIndex={0}
      aria-label={t.divergence.curveKeys}
      onKeyDown={onKeyDown}
      onBlur={() => setHovered(undefined)}
      onPointerLeave={() => setHovered(undefined)}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        const x = event.clientX - box().left;
        setDrag([x, x]);
      }}
      onPointerMove={(event) => {
        if (drag) setDrag([drag[0], event.clientX - box().left]);
        setHovered(pointAt(event));
      }}
      onPointerUp={onPointerUp}
      onPointerCancel={() => setDrag(undefined)}
      onDblClick={() => onZoom(undefined)}
    >
      <svg width={width} height={HEIGHT} aria-hidden="true">
        {width > 0 && plot}
        {[chosen, hovered].filter(inView).map((point, i) => (
          <circle key={i} class="ring" cx={scales.x(point.index)} cy={scales.y(point)} r={8} />
        ))}
        {drag && (
          <rect
            class="brush"
            x={Math.min(...drag)}
            width={Math.abs(drag[1] - drag[0])}
            y={TOP}
            height={HEIGHT - TOP - BOTTOM}
          />
        )}
      </svg>
      <div aria-live="polite">
        {inView(hovered) && (
          <Tooltip x={box().left + scales.x(hovered.index)} y={box().top + scales.y(hovered)}>
            <p>{hovered.key}</p>
            <StatusLabel status={hovered.status} first={hovered.index === curve.first} />{" "}
            {hovered.error !== null && errorAgainst(hovered.error, hovered.tolerance)}
          </Tooltip>
        )}
      </div>
    </div>
  );
}
