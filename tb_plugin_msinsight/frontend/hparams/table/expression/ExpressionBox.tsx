import { computed } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { stringCodec, urlSignal } from "../../../state/url";
import { t } from "../../../strings";
import { SearchBox } from "../../../widgets";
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
  useLayoutEffect(applyExpression, []);
  const { error } = compiled.value;
  const metric = error?.metric;
  const hint = (
    <>
      {error?.message}
      {metric !== undefined && (
        <button type="button" class="text-button" onClick={() => showMetrics([metric], true)}>
          {s.show}
        </button>
      )}
    </>
  );
  return (
    <SearchBox
      class="sweep-expression"
      icon="filter"
      label={s.label}
      text={source}
      placeholder={s.example}
      aria-invalid={!!error}
      hint={hint}
    />
  );
}
