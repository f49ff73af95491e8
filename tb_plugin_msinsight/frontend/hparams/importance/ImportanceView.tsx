import { type Effect, getImportance, type Importance } from "../../api/advice";
import { formatInteger, formatWholePercent } from "../../lib/format";
import { t } from "../../strings";
import { Advised } from "./Advised";
import { Marginal } from "./Marginal";

const width = (share: number) => `${100 * share}%`;

export function ImportanceView() {
  return (
    <Advised ask={getImportance}>
      {(importance, metric) => <Ranking importance={importance} metric={metric} />}
    </Advised>
  );
}

function Ranking({ importance, metric }: { importance: Importance; metric: string }) {
  const { runs, diverged, fit, model, effects, omitted } = importance;
  const points = effects.flatMap(({ curve, labels }) => [...curve, ...labels]);
  // One scale for all, so that a parameter without effect looks flat.
  const low = Math.min(...points.map((point) => point.low));
  const high = Math.max(...points.map((point) => point.high));
  const identifiers = omitted.filter(({ why }) => why === "identifier").map(({ name }) => name);
  return (
    <>
      <p>
        <strong>{t.advice.fit(fit ?? 0, t.advice.models[model ?? "forest"])}</strong>{" "}
        {t.advice.basis(formatInteger(runs), diverged)}{" "}
        {identifiers.length > 0 && (
          <span class="muted">{t.advice.identifiers(identifiers.join(", "))}</span>
        )}
      </p>
      <div class="importance">
        <table class="importance-shares">
          <caption class="muted">{t.advice.shares}</caption>
          <tbody>
            {effects.map((effect) => (
              <Share key={effect.name} effect={effect} />
            ))}
          </tbody>
        </table>
        <div class="importance-curves">
          {effects.map((effect) => (
            <Marginal key={effect.name} effect={effect} metric={metric} range={[low, high]} />
          ))}
        </div>
      </div>
    </>
  );
}

function Share({ effect: { name, share, low, high, copies } }: { effect: Effect }) {
  return (
    <tr>
      <th scope="row">
        {name}
        {copies.length > 0 && <small class="muted">{t.advice.copies(copies.join(", "))}</small>}
      </th>
      <td>
        <div class="importance-track">
          <div class="importance-bar" style={{ width: width(share) }} />
          <div class="importance-whisker" style={{ left: width(low), width: width(high - low) }} />
        </div>
      </td>
      <td>{formatWholePercent(share)}</td>
      <td class="muted">{t.advice.interval(formatWholePercent(low), formatWholePercent(high))}</td>
    </tr>
  );
}
