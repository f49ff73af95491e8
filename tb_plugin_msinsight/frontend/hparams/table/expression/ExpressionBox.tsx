import { computed } from "@preact/signals";
import { useId, useLayoutEffect } from "preact/hooks";
import { stringCodec, urlSignal } from "../../../state/url";
import { t } from "../../../strings";
import { Icon } from "../../../widgets";
import { rowTest } from "../../selection";
import { showMetrics } from "../ColumnChooser";
import { lookUp } from "./names";
import { parse, type Test } from "./parse";
import { ExpressionError } from "./tokens";

const source = urlSignal("where", "", stringCodec);

const compiled = computed<{ test?: Test; error?: ExpressionError }>(() => {
  try {
    return source.value.trim() ? { test: parse(source.value, lookUp) } : {};
  } catch (error) {
    if (error instanceof ExpressionError) return { error };
    throw error;
  }
});

const applyExpression = () =>
  compiled.subscribe(({ test }) => {
    rowTest.value = test;
  });

export function ExpressionBox() {
  const s = t.sweepTable.expression;
  const hint = useId();
  useLayoutEffect(applyExpression, []);
  const { error } = compiled.value;
  const metric = error?.metric;
  return (
    <div class="filter-box sweep-expression">
      <Icon name="filter" />
      <input
        type="search"
        aria-label={s.label}
        aria-invalid={!!error}
        aria-describedby={hint}
        placeholder={s.example}
        spellcheck={false}
        value={source.value}
        onInput={(event) => {
          source.value = event.currentTarget.value;
        }}
      />
      <div id={hint} class="filter-hint" aria-live="polite">
        {error?.message}
        {metric !== undefined && (
          <button type="button" class="text-button" onClick={() => showMetrics([metric], true)}>
            {s.show}
          </button>
        )}
      </div>
    </div>
  );
}
