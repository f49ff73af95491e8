import { useState } from "preact/hooks";
import { type Advice, getSuggestions, type Suggestion } from "../../api/advice";
import { formatInteger, formatNumber } from "../../lib/format";
import { t } from "../../strings";
import { Advised } from "../importance/Advised";
import { FORMATS, spell } from "./spelling";
import "./next.css";

export function NextView() {
  return (
    <Advised ask={getSuggestions}>
      {(advice, metric) => <Suggestions advice={advice} metric={metric} />}
    </Advised>
  );
}

function Suggestions({ advice, metric }: { advice: Advice; metric: string }) {
  const { runs, diverged, suggestions, best, copies } = advice;
  const names = Object.keys(copies);
  const [copied, setCopied] = useState<{ text: string; verdict: string }>();
  const copy = async (text: string) => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied({ text, verdict: t.advice.copied });
    } catch {
      // A page that came over plain HTTP from another machine has no clipboard.
      setCopied({ text, verdict: t.advice.copyByHand });
    }
  };
  return (
    <>
      <p>
        {t.advice.basis(formatInteger(runs), diverged)} {t.advice.within}
      </p>
      <table class="next-trials">
        <thead>
          <tr>
            <th>{t.advice.suggestion}</th>
            <th>{t.advice.copy}</th>
            <th>{t.advice.predicted(metric)}</th>
            <th>{t.advice.range}</th>
            {Object.entries(copies).map(([name, others]) => (
              <th key={name}>
                {name}
                {others.length > 0 && (
                  <small class="muted">{t.advice.copies(others.join(", "))}</small>
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {suggestions.map((suggestion, index) => (
            <tr key={FORMATS.json(suggestion.values)}>
              <th scope="row">{index + 1}</th>
              <td>
                {(["json", "flags"] as const).map((format) => (
                  <button
                    key={format}
                    type="button"
                    onClick={() => copy(FORMATS[format](suggestion.values))}
                  >
                    {t.advice.formats[format]}
                  </button>
                ))}
              </td>
              <Cells suggestion={suggestion} names={names} />
            </tr>
          ))}
          {best && (
            <tr class="muted">
              <th scope="row" colSpan={2}>
                {t.advice.best}
              </th>
              <Cells suggestion={best} names={names} />
            </tr>
          )}
        </tbody>
      </table>
      <p class="next-copied" role="status">
        {copied?.verdict} <code>{copied?.text}</code>
      </p>
    </>
  );
}

function Cells({ suggestion, names }: { suggestion: Suggestion; names: string[] }) {
  const { values, predicted, low, high } = suggestion;
  const ranged = low !== null && high !== null;
  return (
    <>
      <td>{formatNumber(predicted, 4)}</td>
      <td>{ranged && t.advice.interval(formatNumber(low, 4), formatNumber(high, 4))}</td>
      {names.map((name) => (
        <td key={name}>{Object.hasOwn(values, name) ? spell(values[name]) : t.hparams.missing}</td>
      ))}
    </>
  );
}
