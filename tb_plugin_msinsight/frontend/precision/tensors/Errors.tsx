import { toNumber, type WireNumber } from "../../api/client";
import type { TensorErrors } from "../../api/precisionExplore";
import { formatInteger, formatNumber } from "../../lib/format";
import { bracket } from "../../metrics/tensors/indices";
import { t } from "../../strings";

const words = t.dumpTensors;

const figure = (value: WireNumber | null, digits = 3) =>
  value === null ? "–" : formatNumber(toNumber(value), digits);

export function Errors({ errors, onShow }: { errors: TensorErrors; onShow(at: number[]): void }) {
  if (errors.differing === 0) return <p>{words.identical}</p>;
  const item = (label: string, text: string, at?: number[] | null, say = words.at) => (
    <div>
      <dt class="muted">{label}</dt>
      <dd>
        <b>{text}</b>
        {at && at.length > 0 && (
          <button type="button" class="text-button" title={words.zoom} onClick={() => onShow(at)}>
            {say(bracket(at))}
          </button>
        )}
      </dd>
    </div>
  );
  return (
    <section aria-label={words.errors} title={words.errors}>
      <dl class="dump-errors">
        {item(words.cosine, figure(errors.cosine, 9))}
        {item(words.relativeNorm, figure(errors.relative_norm))}
        {item(words.maxAbsolute, figure(errors.max_absolute), errors.max_absolute_at)}
        {item(words.meanAbsolute, figure(errors.mean_absolute))}
        {item(words.maxRelative, figure(errors.max_relative), errors.max_relative_at)}
        {item(words.differing, words.share(errors.differing, errors.count))}
        {errors.nonfinite > 0 &&
          item(
            words.nonFinite,
            formatInteger(errors.nonfinite),
            errors.first_nonfinite,
            words.firstAt,
          )}
      </dl>
    </section>
  );
}
