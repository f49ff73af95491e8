import { useState } from "preact/hooks";
import {
  type Grouping,
  getOperators,
  type OperatorRow,
  type OperatorTable,
  operatorsCsvUrl,
} from "../../api/stepOperators";
import { useRequest } from "../../hooks";
import { downloadUrl } from "../../lib/download";
import { formatAlignedPercent, formatInteger, formatMicroseconds } from "../../lib/format";
import { sortCodec } from "../../lib/sort";
import { enumCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { type Column, IconButton, Notice, Pager, Segmented, VirtualTable } from "../../widgets";
import type { StepsProps } from "../state";
import { Controls, Notes, search, side } from "./Controls";

const words = t.stepOperators;
const GROUPINGS = ["type", "name", "shape", "module"] as const;
const TEXTS = ["name", "shapes", "core"];
const grouping = urlSignal<Grouping>("opBy", "type", enumCodec(GROUPINGS));
const sort = urlSignal("opSort", { key: "self_us", descending: true }, sortCodec);

function columnsOf({ by, rows }: OperatorTable): Column<OperatorRow>[] {
  const column = (key: keyof OperatorRow, width: string, text: (row: OperatorRow) => string) => ({
    key,
    title: key === "name" ? words.groupings[by === "shape" ? "type" : by] : words.columns[key],
    width,
    numeric: !TEXTS.includes(key),
    render: (row: OperatorRow) => <span title={text(row)}>{text(row)}</span>,
    sortValue: (row: OperatorRow) => row[key],
  });
  const time = (key: keyof OperatorRow & `${string}_us`) =>
    column(key, "96px", (row) => (row[key] === null ? "" : formatMicroseconds(row[key])));
  const most = Math.max(...rows.map((row) => row.share)) || 1;
  const columns = [
    column("name", "minmax(200px, 3fr)", (row) => row.name || words.noModule),
    column("shapes", "minmax(160px, 3fr)", (row) => row.shapes),
    column("core", "150px", (row) => row.core),
    column("calls", "84px", (row) => formatInteger(row.calls)),
    time("total_us"),
    time("self_us"),
    time("mean_us"),
    time("longest_us"),
    {
      ...column("share", "190px", () => ""),
      render: ({ share }: OperatorRow) => (
        <span class="operators-share">
          <i style={{ width: `${(65 * share) / most}%` }} />
          {formatAlignedPercent(share)}
        </span>
      ),
    },
  ];
  return columns.filter(
    ({ key }) => key === "name" || rows.some((row) => row[key] !== "" && row[key] !== null),
  );
}

export function OperatorsView({ query, job }: StepsProps) {
  const known = sort.value.key === "name" || Object.hasOwn(words.columns, sort.value.key);
  const asked = {
    ...query,
    side: side.value,
    search: search.value,
    by: grouping.value,
    sort: known ? sortCodec.encode(sort.value) : "",
  };
  const key = JSON.stringify(asked);
  const [page, setPage] = useState({ key, start: 0 });
  const start = page.key === key ? page.start : 0;
  const { data, error } = useRequest(
    (signal) => getOperators(asked, start, signal),
    [key, start, job.version],
  );
  if (error || !data) return <Notice error={!!error}>{error ?? t.steps.loading}</Notice>;
  const turn = (by: number) => setPage({ key, start: data.start + by * data.page_size });
  return (
    <>
      <div class="tab-bar inner-bar operators-bar">
        <Controls coverage={data} />
        <Segmented
          label={words.groupBy}
          value={grouping.value}
          options={GROUPINGS.map((value) => ({ value, label: words.groupings[value] }))}
          onChange={(value) => {
            grouping.value = value;
          }}
        />
        <span class="operators-sum muted">
          {words.covers(formatMicroseconds(data.self_us), data.steps, data.mean_step)}
        </span>
        <IconButton
          icon="download"
          label={words.csv}
          onClick={() => downloadUrl(operatorsCsvUrl(asked))}
        />
      </div>
      <Notes
        notes={[
          ...data.notes,
          data.by === "shape" && !data.has_shapes && words.noShapes,
          data.by === "module" && (data.has_modules ? words.moduleTotals : words.noModules),
        ]}
      />
      {data.count ? (
        <VirtualTable
          label={words.title}
          columns={columnsOf(data)}
          rows={data.rows}
          rowKey={(_, index) => index}
          rowHeight={28}
          sort={sort.value}
          onSort={(next) => {
            const byCost = next.key !== sort.value.key && !TEXTS.includes(next.key);
            sort.value = byCost ? { ...next, descending: true } : next;
          }}
        />
      ) : (
        <Notice>{search.value ? words.noMatch : t.stepFlame.empty}</Notice>
      )}
      <Pager
        label={words.pages}
        page={{ items: data.rows, start: data.start, total: data.count, turn }}
      />
    </>
  );
}
