import { toNumber } from "../../api/client";
import {
  type EntryDetails,
  type Phase,
  STATISTICS,
  type Value,
  type ValuePair,
} from "../../api/divergence";
import type { PrecisionQuery } from "../../api/precision";
import { formatNumber } from "../../lib/format";
import { followLink } from "../../state/url";
import { t } from "../../strings";
import { Notice } from "../../widgets";
import { errorAgainst, formatError, SourceLine, StatusLabel } from "./parts";

const DIGITS = 6;
const SIDES = ["a", "b"] as const;

interface Props {
  /** Null if none is chosen and none diverges. */
  entry: EntryDetails | null | undefined;
  query: PrecisionQuery;
}

export function EntryPanel({ entry, query }: Props) {
  const words = t.divergence;
  return (
    <section class="divergence-entry" aria-label={words.details}>
      {entry === null && <Notice>{words.choose}</Notice>}
      {entry && <Details entry={entry} query={query} />}
    </section>
  );
}

function Details({ entry, query }: { entry: EntryDetails; query: PrecisionQuery }) {
  const words = t.divergence;
  const showTensors = () =>
    followLink({
      precisionView: "tensors",
      entry: entry.key,
      dumpStep: String(query.step),
      dumpRank: String(query.rank),
    });
  return (
    <>
      <header>
        <h3>{entry.key}</h3>
        <StatusLabel status={entry.status} />
        {entry.values.some(({ a, b }) => a?.saved || b?.saved) && (
          <button type="button" class="text-button divergence-onward" onClick={showTensors}>
            {words.tensors}
          </button>
        )}
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keys scroll it. */}
      <div class="divergence-values" tabIndex={0}>
        {entry.key_in_a && entry.key_in_a !== entry.key && (
          <p class="muted">{words.keyInA(entry.key_in_a)}</p>
        )}
        {entry.values.length === 0 ? (
          <p class="muted">{words.noValues}</p>
        ) : (
          <table>
            <thead>
              <tr>
                <th>{words.value}</th>
                <th>{words.run}</th>
                <th>{words.tensor}</th>
                {STATISTICS.map((name) => (
                  <th key={name} class="numeric">
                    {words.statistics[name]}
                  </th>
                ))}
                <th class="numeric" title={words.relativeError}>
                  {words.error}
                </th>
              </tr>
            </thead>
            {entry.values.map((pair, i) => (
              <ValueRows key={i} pair={pair} phase={entry.phase} />
            ))}
          </table>
        )}
        {entry.stack.length > 0 && (
          <details>
            <summary>{words.stack}</summary>
            {entry.stack.map((frame, i) => (
              <p key={i}>
                <SourceLine frame={frame} />
              </p>
            ))}
          </details>
        )}
      </div>
    </>
  );
}

function ValueRows({ pair, phase }: { pair: ValuePair; phase: Phase }) {
  const words = t.divergence;
  const named = pair.b ?? pair.a;
  const [inA, inB] = [cellsOf(pair.a), cellsOf(pair.b)];
  return (
    <tbody class={pair.differs ? "differs" : undefined}>
      {SIDES.map((side) => (
        <tr key={side}>
          {side === "a" && (
            <th rowSpan={2} scope="rowgroup">
              {named && `${words.roles[phase][named.role]} ${named.name}`}
            </th>
          )}
          <td class="muted">{words.sides[side]}</td>
          {(side === "a" ? inA : inB).map((text, i, all) => (
            <td key={i} class={i ? "numeric" : undefined} colSpan={all.length > 1 ? 1 : 5}>
              {side === "b" && pair.differs && text !== inA[i] ? <b>{text}</b> : text}
            </td>
          ))}
          {side === "a" && (
            <td rowSpan={2} class="numeric" title={errorAgainst(pair.error, pair.tolerance)}>
              {pair.differs ? <b>{formatError(pair.error)}</b> : formatError(pair.error)}
            </td>
          )}
        </tr>
      ))}
    </tbody>
  );
}

/** A tensor's type and statistics, or one text for anything else. */
function cellsOf(value: Value | null): string[] {
  if (!value) return [t.divergence.absent];
  if (!value.dtype) return [String(value.literal ?? "–")];
  const checksum = value.checksum ? ` ${t.divergence.checksum(value.checksum)}` : "";
  const numbers = STATISTICS.map((name) => value[name]).map((number) =>
    number === null ? "–" : formatNumber(toNumber(number), DIGITS),
  );
  return [`${value.dtype}[${value.shape.join(",")}]${checksum}`, ...numbers];
}
