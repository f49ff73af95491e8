/** The step slider of a card, and which record of each run it stands for. */
import type { VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { toNumber } from "../../api/client";
import { getRecords, type MediaKind, type RecordList } from "../../api/media";
import type { RunInfo } from "../../api/runs";
import { formatInteger } from "../../lib/format";
import { booleanCodec, numberCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Checkbox, IconButton, Slider } from "../../widgets";
import { useShownRequest } from "./OnScreen";

export interface RecordRef {
  index: number;
  step: number;
  wallTime: number;
  replaced: boolean;
}

export interface Timeline {
  /** Null until the records are listed. */
  step: number | null;
  error: string | undefined;
  slider: VNode;
  /** A run's records up to `step`, in step order; undefined until they are listed. */
  upToStep(run: string): RecordRef[] | undefined;
}

export function useTimeline(kind: MediaKind, tag: string, runs: RunInfo[]): Timeline {
  const chosen = urlSignal<number | null>(`${kind}.step:${tag}`, null, numberCodec());
  const withReplaced = urlSignal(`${kind}.replaced:${tag}`, false, booleanCodec);
  const { data: lists = [], error } = useRecordLists(kind, tag, runs);
  const include = withReplaced.value;
  const { records, steps } = useMemo(() => {
    const records = new Map(lists.map(({ run, list }) => [run, inStepOrder(list, include)]));
    const all = [...records.values()].flatMap((refs) => refs.map((ref) => ref.step));
    return { records, steps: [...new Set(all)].sort((a, b) => a - b) };
  }, [lists, include]);

  const last = steps.length - 1;
  const wanted = chosen.value ?? Infinity;
  const position = Math.max(
    0,
    steps.findLastIndex((step) => step <= wanted),
  );
  const step = steps[position] ?? null;
  const replaced = lists.reduce((sum, { list }) => sum + list.replaced.length, 0);
  const moveTo = (to: number) => {
    chosen.value = to === last ? null : (steps[to] ?? null);
  };
  const slider = (
    <div class="step-slider">
      <div class="media-row">
        <Slider
          label={t.media.step}
          hideLabel
          min={0}
          max={Math.max(0, last)}
          value={position}
          valueText={step === null ? "" : t.media.atStep(formatInteger(step))}
          onChange={moveTo}
        />
        <IconButton
          icon="play"
          label={t.media.newest}
          pressed={chosen.value === null}
          onClick={() => {
            chosen.value = chosen.value === null ? step : null;
          }}
        />
      </div>
      {replaced > 0 && (
        <Checkbox
          label={t.media.showReplaced(formatInteger(replaced))}
          checked={include}
          onChange={(checked) => {
            withReplaced.value = checked;
          }}
        />
      )}
    </div>
  );
  const upToStep = (run: string) => records.get(run)?.filter((ref) => ref.step <= (step ?? 0));
  return { step, error, slider, upToStep };
}

/** The records that share the last step. */
export function atLastStep(records: RecordRef[]): RecordRef[] {
  const step = records.at(-1)?.step;
  return records.slice(records.findLastIndex((record) => record.step !== step) + 1);
}

/** Asks again only for the runs that have changed. */
function useRecordLists(kind: MediaKind, tag: string, runs: RunInfo[]) {
  const known = useRef(new Map<string, RecordList>());
  const keyOf = (run: RunInfo) => JSON.stringify([kind, tag, run.name, run.version]);
  return useShownRequest(async (signal) => {
    const lists = await Promise.all(
      runs.map(async (run) => {
        const key = keyOf(run);
        const list = known.current.get(key) ?? (await getRecords(kind, run.name, tag, signal));
        return { key, run: run.name, list };
      }),
    );
    known.current = new Map(lists.map(({ key, list }) => [key, list]));
    return lists;
  }, runs.map(keyOf));
}

function inStepOrder(list: RecordList, withReplaced: boolean): RecordRef[] {
  const replaced = new Set(list.replaced);
  return list.steps
    .map((step, index) => {
      const wallTime = toNumber(list.wall_times[index] ?? 0);
      return { index, step, wallTime, replaced: replaced.has(index) };
    })
    .filter((record) => withReplaced || !record.replaced)
    .sort((a, b) => a.step - b.step);
}
