import { useState } from "preact/hooks";
import { type Cost, getLayers, type Layer } from "../../api/graphLayers";
import { useRequest } from "../../hooks";
import { formatInteger } from "../../lib/format";
import { sortCodec } from "../../lib/sort";
import { urlSignal } from "../../state/url";
import { t } from "../../strings";
import { type Column, Notice, Pager, VirtualTable } from "../../widgets";
import { type GraphProps, reveal } from "../state";
import "./layers.css";

const sort = urlSignal("layerSort", { key: "number", descending: false }, sortCodec);

function flopsText({ flops, unknown }: Cost): string {
  if (flops === null) return t.layers.unknownValue;
  const text = t.picture.compact(flops);
  return unknown ? t.layers.atLeast(text) : text;
}

function column(
  key: keyof typeof t.layers.columns,
  width: string,
  text: (layer: Layer) => string,
  numeric = false,
): Column<Layer> {
  const render = (layer: Layer) => <span title={text(layer)}>{text(layer)}</span>;
  return { key, title: t.layers.columns[key], width, numeric, render, sortValue: (l) => l[key] };
}

const COLUMNS = [
  column("number", "44px", (layer) => String(layer.number), true),
  column("name", "minmax(100px, 3fr)", (layer) => layer.name),
  column("type", "minmax(70px, 2fr)", (layer) => layer.type),
  column("size", "112px", (layer) => layer.shape),
  column("parameters", "78px", (layer) => formatInteger(layer.parameters), true),
  column("flops", "68px", flopsText, true),
];

export function LayersPanel({ query }: GraphProps) {
  const [start, setStart] = useState(0);
  const known = COLUMNS.some(({ key }) => key === sort.value.key);
  const order = known ? sortCodec.encode(sort.value) : "";
  const { data, error } = useRequest((s) => getLayers(query, order, start, s), [order, start]);
  if (error || !data) return <Notice error={!!error}>{error ?? t.layers.loading}</Notice>;
  const { layers, totals } = data;
  if (!totals.layers) return <Notice>{t.layers.none}</Notice>;
  const turn = (by: number) => setStart(data.start + by * data.page_size);
  return (
    <div class="layers">
      <p>
        {t.layers.totals(totals.layers, totals.parameters, flopsText(totals), totals.per_sample)}
      </p>
      {totals.unknown > 0 && <p class="muted">{t.layers.leftOut(totals.unknown)}</p>}
      <VirtualTable
        label={t.layers.title}
        columns={COLUMNS}
        rows={layers}
        rowKey={(layer) => layer.id}
        rowHeight={26}
        sort={sort.value}
        onSort={(next) => {
          // Whoever sorts by cost is looking for the dearest.
          const byCost = next.key !== sort.value.key && ["parameters", "flops"].includes(next.key);
          sort.value = byCost ? { ...next, descending: true } : next;
          setStart(0);
        }}
        onActivate={(layer) => reveal(query.stored ? layer.node : layer.id)}
      />
      <Pager
        label={t.layers.pages}
        page={{ items: layers, start: data.start, total: totals.layers, turn }}
      />
    </div>
  );
}
