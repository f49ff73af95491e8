import { toNumber } from "../../api/client";
import {
  type Entry,
  type Figures,
  getCourse,
  STATISTICS,
  type Value,
} from "../../api/precisionExplore";
import { useRequest } from "../../hooks";
import { formatNumber } from "../../lib/format";
import { sketch } from "../../overview/sketch";
import { enumCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Select } from "../../widgets";
import { SourceLine } from "../divergence/parts";
import { chosenEntry, chosenView, dumpStep } from "../state";
import { Figure, Hits, typeText, valueLabel } from "./cells";
import { chosenValue, valueId } from "./state";

const words = t.explore;
const WIDTH = 110;
const HEIGHT = 20;
const followed = urlSignal<keyof Figures>("entryCourse", "norm", enumCodec(STATISTICS));

interface Props {
  entry: Entry;
  place: { b: string; step: number; rank: number };
  version: string;
}

export function Details({ entry, place, version }: Props) {
  const asked = { ...place, entry: entry.key };
  const { data } = useRequest(
    (signal) => getCourse(asked, signal),
    [JSON.stringify(asked), version],
  );
  const course = data?.key === entry.key ? data : undefined;
  const openTensor = (value: Value) => {
    chosenEntry.value = entry.key;
    dumpStep.value = place.step;
    chosenValue.value = valueId(value);
    chosenView.value = "tensors";
  };
  return (
    <section class="explore-details" aria-label={words.details}>
      <h3>{entry.key}</h3>
      <Source entry={entry} />
      {entry.advice.map(({ rule, text, advice }) => (
        <p key={rule}>
          <Hits rules={[rule]} /> {text} <span class="muted">{advice}</span>
        </p>
      ))}
      <table aria-label={words.values}>
        <thead>
          <tr>
            <th>{words.columns.value}</th>
            <th>{words.columns.type}</th>
            {STATISTICS.map((name) => (
              <th key={name} class="numeric">
                {words.columns[name]}
              </th>
            ))}
            <th class="explore-followed">
              {words.course}
              <Select
                label={words.courseOf}
                hideLabel
                value={followed.value}
                options={STATISTICS.map((value) => ({ value, label: words.columns[value] }))}
                onChange={(value) => {
                  followed.value = value;
                }}
              />
            </th>
            <th>{words.columns.hits}</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {entry.values.map((value, at) => (
            <tr key={valueId(value)}>
              <td>{valueLabel(entry.phase, value)}</td>
              <td>
                <code>{typeText(value)}</code>
              </td>
              {STATISTICS.map((name) => (
                <td key={name} class="numeric">
                  <Figure value={value[name]} />
                </td>
              ))}
              <td>{course && <Course steps={course.steps} figures={course.values[at] ?? []} />}</td>
              <td>
                <Hits rules={value.hits} />
              </td>
              <td>
                {value.saved && (
                  <button type="button" class="text-button" onClick={() => openTensor(value)}>
                    {words.openTensor}
                  </button>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Source({ entry: { source, frames } }: { entry: Entry }) {
  if (!source) return <p class="muted">{words.noSource}</p>;
  return (
    <details>
      <summary>
        <SourceLine frame={source} />
      </summary>
      {frames.map((frame, at) => (
        <div key={at} class="explore-frame">
          <SourceLine frame={frame} />
        </div>
      ))}
    </details>
  );
}

function Course({ steps, figures }: { steps: number[]; figures: (Figures | null)[] }) {
  const points = steps.flatMap((step, at) => {
    const value = figures[at]?.[followed.value] ?? null;
    return value === null ? [] : [{ step, value: toNumber(value) }];
  });
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || first === last) return null;
  const { line, marks } = sketch(points, WIDTH, HEIGHT);
  const label = points.map((p) => words.courseAt(p.step, formatNumber(p.value, 4))).join("\n");
  return (
    <span class="sparkline" title={label}>
      <svg width={WIDTH} height={HEIGHT} role="img" aria-label={label}>
        <path d={line} stroke="var(--accent)" />
        {marks && <path class="sparkline-marks" d={marks} />}
      </svg>
      <span class="muted">{`${formatNumber(first.value, 4)} → ${formatNumber(last.value, 4)}`}</span>
    </span>
  );
}
