import { batch } from "@preact/signals";
import { t } from "../../strings";
import { Checkbox } from "../../widgets";
import { asMetric, chosenMetrics, knownMetrics, metrics, sweep, target } from "../data";
import { hiddenColumns, hideConstant, varyingParameters } from "../selection";
import { Choices, including, useSearch } from "./Menu";

function showColumns(keys: string[], shown: boolean): void {
  hiddenColumns.value = including(hiddenColumns.value, keys, !shown);
}

/** When the last metric is removed the target stays, but is hidden: something must rank the runs. */
export function showMetrics(names: string[], shown: boolean): void {
  const now = metrics.value;
  const isNew = (name: string) => names.includes(name) && !now.some((m) => m.name === name);
  const wanted = shown
    ? [...now, ...knownMetrics.value.filter(({ name }) => isNew(name)).map(asMetric)]
    : now.filter(({ name }) => !names.includes(name));
  batch(() => {
    chosenMetrics.value = wanted.length ? wanted : now.slice(0, 1);
    showColumns(
      names.map((name) => `m:${name}`),
      true,
    );
    if (!wanted.length && target.value) showColumns([target.value.key], false);
  });
}

export function ColumnChooser() {
  const s = t.sweepTable.columns;
  const [search, searchBox] = useSearch(s.search);
  const hidden = new Set(hiddenColumns.value);
  const metricChoices = knownMetrics.value.map(({ name }) => ({
    key: name,
    label: name,
    remark: name === target.value?.name ? s.target : undefined,
    checked: metrics.value.some((metric) => metric.name === name) && !hidden.has(`m:${name}`),
  }));
  const varying = new Set(varyingParameters.value.map(({ key }) => key));
  const parameterChoices = sweep.value.parameters.map(({ key, name }) => ({
    key,
    label: name,
    remark: varying.has(key) ? undefined : s.constant,
    checked: !hidden.has(key),
  }));
  return (
    <>
      {searchBox}
      <Checkbox
        label={s.hideConstant}
        checked={hideConstant.value}
        onChange={(checked) => {
          hideConstant.value = checked;
        }}
      />
      <Choices title={s.metrics} choices={metricChoices} search={search} onChange={showMetrics} />
      <Choices
        title={s.parameters}
        choices={parameterChoices}
        search={search}
        onChange={showColumns}
      />
    </>
  );
}
