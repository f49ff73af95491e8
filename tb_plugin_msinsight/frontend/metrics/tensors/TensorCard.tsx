import { useState } from "preact/hooks";
import { getTensor, type SliceAddress } from "../../api/tensors";
import { formatInteger } from "../../lib/format";
import { enumCodec, numberCodec, stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Notice, RunLabel, Segmented, Select } from "../../widgets";
import { useShownRequest } from "../media/OnScreen";
import { type CardProps, MediaCard, ReplacedBadge, Waiting } from "../media/panels";
import { atLastStep, type RecordRef, useTimeline } from "../media/timeline";
import { bracket, type ShownTensor } from "./indices";
import { SliceBox } from "./SliceBox";
import { StatisticsPanel } from "./StatisticsPanel";
import { TensorHeatMap } from "./TensorHeatMap";
import { TensorTable } from "./TensorTable";

const VIEWS = ["heatmap", "table"] as const;

function cardState(tag: string) {
  return {
    run: urlSignal(`tensors.run:${tag}`, "", stringCodec),
    /** Which of a step's records, counted from the last. */
    earlier: urlSignal(`tensors.record:${tag}`, 0, numberCodec(0)),
    slice: urlSignal(`tensors.slice:${tag}`, "", stringCodec),
    view: urlSignal<(typeof VIEWS)[number]>(`tensors.view:${tag}`, "heatmap", enumCodec(VIEWS)),
    /** The table's cursor, as a position in the slice. */
    cell: urlSignal(`tensors.cell:${tag}`, 0, numberCodec(0)),
  };
}

export function TensorCard({ tag, runs }: CardProps) {
  return (
    <MediaCard kind="tensors" tag={tag} wide>
      <RecordChoice tag={tag} runs={runs} />
    </MediaCard>
  );
}

function RecordChoice({ tag, runs }: CardProps) {
  const words = t.media.tensors;
  const state = cardState(tag);
  const run = runs.find(({ name }) => name === state.run.value) ?? runs[0];
  const { step, error, slider, upToStep } = useTimeline("tensors", tag, run ? [run] : []);
  if (!run) return null;
  const listed = upToStep(run.name);
  const records = atLastStep(listed ?? []);
  const earlier = Math.min(Math.floor(state.earlier.value), records.length - 1);
  const record = records.at(-1 - earlier);
  return (
    <>
      <div class="media-row tensor-bar">
        {runs.length === 1 ? (
          <RunLabel name={run.name} />
        ) : (
          <Select
            label={words.run}
            hideLabel
            options={runs.map(({ name }) => ({ value: name, label: name }))}
            value={run.name}
            onChange={(name) => {
              state.run.value = name;
            }}
          />
        )}
        {slider}
        {records.length > 1 && (
          <Select
            label={words.record}
            hideLabel
            options={records.map((_, at) => ({
              value: String(records.length - 1 - at),
              label: words.recordOf(at + 1, records.length),
            }))}
            value={String(earlier)}
            onChange={(value) => {
              state.earlier.value = Number(value);
            }}
          />
        )}
        {record?.replaced && <ReplacedBadge />}
      </div>
      {!listed || error ? (
        <Waiting error={error} />
      ) : record ? (
        <TensorView run={run.name} tag={tag} record={record} />
      ) : (
        <Notice>{t.media.nothingYet(formatInteger(step ?? 0))}</Notice>
      )}
    </>
  );
}

async function loadTensor(address: SliceAddress, signal: AbortSignal): Promise<ShownTensor> {
  const info = await getTensor(address, signal);
  return { ...info, address: { ...address, slice: info.slice.text } };
}

function TensorView({ run, tag, record }: { run: string; tag: string; record: RecordRef }) {
  const words = t.media.tensors;
  const { slice, view, cell } = cardState(tag);
  const address = { run, tag, index: record.index, slice: slice.value };
  const { data: tensor, error } = useShownRequest(
    (signal) => loadTensor(address, signal),
    [address, record.wallTime],
  );
  const [jumps, setJumps] = useState(0);
  if (!tensor || error) return <Waiting error={error} />;

  const showInTable = (position: number) => {
    cell.value = position;
    view.value = "table";
    setJumps(jumps + 1);
  };
  const hasHeatMap = tensor.numeric && tensor.shape.length > 0;
  return (
    <div class="tensor-view">
      <div class="tensor-values">
        <div class="media-row tensor-bar">
          <code class="tensor-type">{`${tensor.dtype}${bracket(tensor.shape)}`}</code>
          {tensor.shape.length > 0 && (
            <SliceBox
              value={slice.value}
              shown={tensor.slice.text}
              invalid={tensor.slice_error !== null}
              onChange={(text) => {
                slice.value = text;
                cell.value = 0;
              }}
            />
          )}
          {hasHeatMap && (
            <Segmented
              label={words.view}
              hideLabel
              options={VIEWS.map((value) => ({ value, label: words.views[value] }))}
              value={view.value}
              onChange={(value) => {
                view.value = value;
                setJumps(0);
              }}
            />
          )}
        </div>
        {tensor.slice_error && (
          <div class="tensor-error" role="alert">
            {words.sliceFallback(tensor.slice_error)}
          </div>
        )}
        {tensor.slice.statistics.count === 0 ? (
          <Notice>{words.empty}</Notice>
        ) : hasHeatMap && view.value === "heatmap" ? (
          <TensorHeatMap tensor={tensor} onPick={showInTable} />
        ) : (
          <TensorTable key={jumps} tensor={tensor} position={cell} focused={jumps > 0} />
        )}
      </div>
      <StatisticsPanel tensor={tensor} onPick={showInTable} />
    </div>
  );
}
