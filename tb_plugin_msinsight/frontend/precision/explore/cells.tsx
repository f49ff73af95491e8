import { toNumber, type WireNumber } from "../../api/client";
import type { Phase, RuleName, Value, ValueName } from "../../api/precisionExplore";
import { formatNumber } from "../../lib/format";
import { bracket } from "../../metrics/tensors/indices";
import { t } from "../../strings";

export const valueLabel = (phase: Phase, { role, name }: ValueName) =>
  `${t.explore.roles[phase][role]} ${name}`;

export const typeText = ({ dtype, shape, literal }: Value) =>
  dtype ? `${dtype}${bracket(shape)}` : String(literal ?? "None");

export function Figure({ value }: { value: WireNumber | null | undefined }) {
  if (value === null || value === undefined) return null;
  const number = toNumber(value);
  return (
    <span class={Number.isFinite(number) ? undefined : "explore-bad"} title={String(value)}>
      {formatNumber(number, 4)}
    </span>
  );
}

export function Hits({ rules }: { rules: readonly RuleName[] }) {
  const text = rules.map((rule) => t.explore.rules[rule]).join(", ");
  return (
    <span class={rules.includes("overflow") ? "explore-bad" : "explore-hit"} title={text}>
      {text}
    </span>
  );
}
