import { useEffect, useState } from "preact/hooks";
import { dtypesCsvUrl, getDtypes, MARKS, type TypedOperator } from "../../api/graphDtypes";
import { useRequest } from "../../hooks";
import { downloadUrl } from "../../lib/download";
import { stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import {
  type Column,
  FilterBox,
  IconButton,
  Notice,
  Pager,
  Select,
  VirtualTable,
} from "../../widgets";
import { type GraphProps, reveal } from "../state";
import "./dtypes.css";

const words = t.dtypes;
const search = urlSignal("dtypeFind", "", stringCodec);
const shown = urlSignal("dtypeOnly", "", stringCodec);

function column(
  key: keyof typeof words.columns,
  width: string,
  text: (row: TypedOperator) => string,
  full = text,
): Column<TypedOperator> {
  const render = (row: TypedOperator) => <span title={full(row)}>{text(row)}</span>;
  return { key, title: words.columns[key], width, render };
}

/** "float32, float32, bool" as "float32 ×2, bool", which fits the panel. */
function brief(types: string): string {
  const runs: { type: string; count: number }[] = [];
  for (const type of types.split(", ")) {
    const last = runs.at(-1);
    if (last?.type === type) last.count += 1;
    else runs.push({ type, count: 1 });
  }
  return runs.map(({ type, count }) => (count > 1 ? `${type} ×${count}` : type)).join(", ");
}

const COLUMNS = [
  column(
    "name",
    "minmax(100px, 5fr)",
    (row) => [row.type, row.module].filter(Boolean).join(" · "),
    (row) => `${row.name} (${row.type})`,
  ),
  column(
    "inputs",
    "minmax(90px, 3.5fr)",
    (row) => brief(row.inputs),
    (row) => row.inputs,
  ),
  column(
    "outputs",
    "minmax(70px, 2fr)",
    (row) => brief(row.outputs),
    (row) => row.outputs,
  ),
  column("flag", "54px", (row) => row.precision_flag || "–"),
  column("reduced", "68px", (row) => (row.reduced ? words.yes : words.no)),
];

export function DtypesPanel({ query }: GraphProps) {
  const [start, setStart] = useState(0);
  const only = MARKS.find((mark) => mark === shown.value) ?? ("" as const);
  const asked = { ...query, q: search.value, only };
  useEffect(() => setStart(0), [asked.q, only]);
  const { data, error } = useRequest((s) => getDtypes(asked, start, s), [asked.q, only, start]);
  if (error || !data) return <Notice error={!!error}>{error ?? t.graph.loading}</Notice>;
  const { operators, counts, total } = data;
  const turn = (by: number) => setStart(data.start + by * data.page_size);
  return (
    <div class="layers">
      <div class="dtypes-tools">
        <FilterBox label={words.search} text={search} valid />
        <Select
          label={words.show}
          value={only || "all"}
          options={(["all", ...MARKS] as const).map((value) => ({
            value,
            label: `${words.marks[value]} (${counts[value]})`,
          }))}
          onChange={(value) => {
            shown.value = value === "all" ? "" : value;
          }}
        />
        <IconButton
          icon="download"
          label={words.csv}
          onClick={() => downloadUrl(dtypesCsvUrl(asked))}
        />
      </div>
      <p class="muted">{words.hint}</p>
      {total === 0 ? (
        <Notice>{words.none}</Notice>
      ) : (
        <VirtualTable
          label={words.table}
          columns={COLUMNS}
          rows={operators}
          rowKey={(row) => row.id}
          rowHeight={26}
          onActivate={(row) => reveal(row.id)}
        />
      )}
      <Pager label={words.table} page={{ items: operators, start: data.start, total, turn }} />
    </div>
  );
}
