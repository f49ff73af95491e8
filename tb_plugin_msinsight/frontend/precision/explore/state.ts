/** What the Explore view keeps in the URL. */
import { PHASES, type RuleName, type ValueName } from "../../api/precisionExplore";
import { enumCodec, stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";

export const RULE_NAMES = Object.keys(t.explore.rules) as RuleName[];
const FIELDS = ["on", "below", "above", "names"] as const;

export const search = urlSignal("entrySearch", "", stringCodec);
export const phase = urlSignal("entryPhase", "", enumCodec(["", ...PHASES]));
export const hitsOf = urlSignal("entryHits", "", enumCodec(["", "any", ...RULE_NAMES]));
/** As `valueId` spells it. Empty to have one chosen. */
export const chosenValue = urlSignal("entryValue", "", stringCodec);

export const valueId = ({ role, name }: ValueName) => `${role}.${name}`;

/** As the user typed it; empty for the default. */
export const setting = (rule: RuleName, field: (typeof FIELDS)[number]) =>
  urlSignal(`watch.${rule}.${field}`, "", stringCodec);

export const isLimit = (text: string) =>
  /^\s*([+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*)?$/i.test(text);

/** The settings that differ from the defaults, as parameters of a request. */
export function ruleParams(): Record<string, string> {
  const params: Record<string, string> = {};
  for (const rule of RULE_NAMES) {
    for (const field of FIELDS) {
      const text = setting(rule, field).value.trim();
      if (text && (field === "names" || isLimit(text))) params[`${rule}.${field}`] = text;
    }
  }
  return params;
}

export function resetRules(): void {
  for (const rule of RULE_NAMES) {
    for (const field of FIELDS) setting(rule, field).value = "";
  }
}
