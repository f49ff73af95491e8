import { useRef } from "preact/hooks";
import { getTensorPair, type Picture, type TensorPair } from "../../api/precisionExplore";
import { useRequest, useSize } from "../../hooks";
import { clamp } from "../../lib/clamp";
import { blockName, bracket, indexOf, positionOf } from "../../metrics/tensors/indices";
import { SliceBox } from "../../metrics/tensors/SliceBox";
import { cellsIn } from "../../metrics/tensors/TensorHeatMap";
import { booleanCodec, stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Checkbox, Notice, Select } from "../../widgets";
import { type ColorScale, HeatMap, scaleFor } from "../../widgets/heatmap";
import { valueLabel } from "../explore/cells";
import { chosenValue, valueId } from "../explore/state";
import { chosenEntry, type PrecisionProps } from "../state";
import { Errors } from "./Errors";
import "./tensors.css";

const words = t.dumpTensors;
const ZOOMED = 32;
/** The pixels that are not the heat maps', above them and between them. */
const SURROUND = { height: 220, width: 32 };
const slice = urlSignal("entrySlice", "", stringCodec);
const magnified = urlSignal("entryMagnify", true, booleanCodec);

export function TensorsView({ query, version }: PrecisionProps) {
  const ref = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(ref);
  const asked = {
    ...query,
    entry: chosenEntry.value,
    value: chosenValue.value,
    slice: slice.value,
    rows: cellsIn(height - SURROUND.height),
    columns: cellsIn((width - SURROUND.width) / 3),
  };
  const { data, error } = useRequest(
    async (signal) => (width ? getTensorPair(asked, signal) : undefined),
    [width && JSON.stringify(asked), version],
  );
  return (
    <div ref={ref} class="dump-tensors">
      {error || !data ? (
        <Notice error={!!error}>{error ?? words.loading}</Notice>
      ) : data.entry ? (
        <Pair pair={data} entry={data.entry} />
      ) : (
        <div class="empty-state">
          <h2>{words.none.title}</h2>
          <p>{words.none.howTo}</p>
          <pre>{words.none.code}</pre>
          <p>{words.none.use}</p>
          {data.notes.length > 0 && <p class="muted">{data.notes.join(" ")}</p>}
        </div>
      )}
    </div>
  );
}

function Pair({ pair, entry }: { pair: TensorPair; entry: NonNullable<TensorPair["entry"]> }) {
  const { a, b, difference, errors } = pair;
  const sides = [a, b].filter((side) => side !== null);
  const last = sides.at(-1);
  const shared = jointScale(sides);
  const setSlice = (text: string) => {
    slice.value = text;
  };
  return (
    <>
      <div class="tab-bar inner-bar dump-tensors-bar">
        <Select
          label={words.entry}
          value={entry.key}
          options={pair.entries.map((key) => ({ value: key, label: key }))}
          onChange={(key) => {
            chosenEntry.value = key;
            setSlice("");
          }}
        />
        <Select
          label={words.value}
          value={valueId(pair.value)}
          options={pair.values.map((v) => ({
            value: valueId(v),
            label: valueLabel(entry.phase, v),
          }))}
          onChange={(id) => {
            chosenValue.value = id;
            setSlice("");
          }}
        />
        {last && last.shape.length > 0 && (
          <div class="field">
            <span class="field-label">{t.media.tensors.slice}</span>
            <SliceBox
              value={slice.value}
              shown={last.slice.text}
              invalid={pair.slice_error !== null}
              onChange={setSlice}
            />
          </div>
        )}
        {difference && (
          <Checkbox
            label={words.magnify}
            checked={magnified.value}
            onChange={(checked) => {
              magnified.value = checked;
            }}
          />
        )}
        {slice.value && (
          <button type="button" class="text-button" onClick={() => setSlice("")}>
            {words.wholeSlice}
          </button>
        )}
      </div>
      {pair.slice_error && (
        <div class="tensor-error" role="alert">
          {t.media.tensors.sliceFallback(pair.slice_error)}
        </div>
      )}
      {pair.hint && <p class="finding finding-warning">{pair.hint}</p>}
      {pair.notes.length > 0 && <p class="muted">{pair.notes.join(" ")}</p>}
      {errors && b && <Errors errors={errors} onShow={(at) => setSlice(around(b, at))} />}
      <div class="dump-maps">
        {sides.map((side) => (
          <Panel
            key={side === a}
            title={words.side(side.run, side.step)}
            type={`${side.dtype}${bracket(side.shape)}`}
            picture={side}
            scale={shared}
          />
        ))}
        {difference && (
          <Panel
            title={words.difference}
            picture={difference}
            scale={errorScale(magnified.value ? [difference] : [...sides, difference])}
          />
        )}
      </div>
    </>
  );
}

function jointScale(pictures: Picture[]): ColorScale | null {
  const ends = pictures.flatMap(({ slice: { statistics } }) =>
    statistics.finite ? [statistics.finite.min, statistics.finite.max] : [],
  );
  return ends.length > 0 ? scaleFor(Math.min(...ends), Math.max(...ends)) : null;
}

/** With zero in the middle, also where every error has the same sign. */
function errorScale(pictures: Picture[]): ColorScale | null {
  const joint = jointScale(pictures);
  const reach = joint && Math.max(-joint.low, joint.high);
  return reach === null ? null : { kind: "diverging", low: -reach, high: reach };
}

/** A small slice that holds an index, along the last two axes that have a length. */
function around({ shape }: Picture, index: number[]): string {
  const kept = shape.flatMap((size, axis) => (size > 1 ? [axis] : [])).slice(-2);
  const parts = index.map((at, axis) => {
    const size = shape[axis] ?? 1;
    if (!kept.includes(axis)) return String(at);
    const start = clamp(at - ZOOMED / 2, 0, size - ZOOMED);
    return size > ZOOMED ? `${start}:${start + ZOOMED}` : ":";
  });
  return parts.join(", ");
}

function Panel(props: {
  title: string;
  type?: string;
  picture: Picture;
  scale: ColorScale | null;
}) {
  const { title, picture } = props;
  const part = picture.slice;
  return (
    <figure>
      <figcaption>
        <b>{title}</b> <code class="muted">{props.type}</code>
      </figcaption>
      {picture.grid ? (
        <HeatMap
          grid={picture.grid}
          scale={props.scale}
          label={words.heatMap(title)}
          nameBlock={(...corners) => blockName(part, corners)}
          onPick={(cell) => {
            slice.value = around(picture, indexOf(part, positionOf(part, cell)));
          }}
        />
      ) : (
        <Notice>{t.media.tensors.empty}</Notice>
      )}
    </figure>
  );
}
