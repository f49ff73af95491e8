import { stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Notice } from "../../widgets";
import { columns, columnsByKey, target } from "../data";
import { hiddenColumns } from "../selection";
import { ColumnSelect, varying } from "./choices";
import { Legend } from "./Legend";
import { ScatterPlot } from "./ScatterPlot";

const xKey = urlSignal("sweepScatterX", "", stringCodec);
const yKey = urlSignal("sweepScatterY", "", stringCodec);

/** The target against each parameter, or any pair of columns. */
export function Scatter() {
  const among = columns.value;
  const x = columnsByKey.value.get(xKey.value);
  const y = columnsByKey.value.get(yKey.value) ?? target.value ?? varying.value[0];
  const each = varying.value.filter((c) => c !== y && !hiddenColumns.value.includes(c.key));
  const xs = x ? [x] : each;
  return (
    <div class="plot">
      <div class="plot-bar">
        <ColumnSelect label={t.sweepPlots.y} choice={yKey} shown={y} among={among} />
        <ColumnSelect
          label={t.sweepPlots.x}
          choice={xKey}
          shown={x}
          among={among}
          none={t.sweepPlots.each}
        />
        <span class="plot-hint">{t.sweepPlots.boxHint}</span>
        <Legend marks="points" />
      </div>
      {y && xs.length ? (
        <div class="scatter-grid">
          {xs.map((column) => (
            <ScatterPlot key={column.key} x={column} y={y} />
          ))}
        </div>
      ) : (
        <Notice>{t.sweepPlots.nothingVaries}</Notice>
      )}
    </div>
  );
}
