import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import type { RuleResult } from "../../api/precisionExplore";
import { formatNumber } from "../../lib/format";
import { t } from "../../strings";
import { Checkbox } from "../../widgets";
import { chosenEntry } from "../state";
import { hitsOf, isLimit, resetRules, ruleParams, setting } from "./state";

const words = t.explore;

export function Rules({ rules }: { rules: readonly RuleResult[] }) {
  return (
    <section class="explore-rules" aria-label={words.watch}>
      <header>
        <h3>{words.watch}</h3>
        {Object.keys(ruleParams()).length > 0 && (
          <button type="button" class="text-button" onClick={resetRules}>
            {words.reset}
          </button>
        )}
      </header>
      {rules.map((rule) => (
        <Rule key={rule.name} rule={rule} />
      ))}
    </section>
  );
}

function Rule({ rule }: { rule: RuleResult }) {
  const { name } = rule;
  const title = words.rules[name];
  const switched = setting(name, "on");
  const on = switched.value ? switched.value !== "0" : rule.on;
  const showHits = () => {
    hitsOf.value = hitsOf.value === name ? "" : name;
    chosenEntry.value = "";
  };
  return (
    <div class="explore-rule" data-rule={name}>
      <div title={words.meanings[name]}>
        <Checkbox
          label={title}
          checked={on}
          onChange={(checked) => {
            switched.value = checked ? "1" : "0";
          }}
        />
        {on && rule.entries > 0 && (
          <button
            type="button"
            class="text-button"
            title={words.showHits(title)}
            aria-pressed={hitsOf.value === name}
            onClick={showHits}
          >
            {words.hits(rule.entries)}
          </button>
        )}
      </div>
      {on && rule.note && <p class="muted">{rule.note}</p>}
      {on && !rule.note && (
        <div class="explore-settings">
          {(["below", "above"] as const).map(
            (limit) =>
              rule.defaults[limit] !== undefined && (
                <span key={limit} class="muted">
                  {words.limits[limit]}
                  <Box
                    text={setting(name, limit)}
                    aria-label={words.limitOf(title, words.limits[limit])}
                    aria-invalid={!isLimit(setting(name, limit).value)}
                    title={words.meanings[name]}
                    placeholder={formatNumber(rule.defaults[limit], 3)}
                  />
                </span>
              ),
          )}
          <Box
            text={setting(name, "names")}
            aria-label={words.namesOf(title)}
            title={words.namesHint}
            placeholder={words.names}
          />
        </div>
      )}
    </div>
  );
}

function Box({ text, ...rest }: { text: Signal<string> } & JSX.IntrinsicElements["input"]) {
  return (
    <input
      {...rest}
      spellcheck={false}
      value={text.value}
      onInput={(event) => {
        text.value = event.currentTarget.value;
      }}
    />
  );
}
