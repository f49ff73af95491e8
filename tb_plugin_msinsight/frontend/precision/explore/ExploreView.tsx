import { useEffect, useRef, useState } from "preact/hooks";
import {
  type EntryRow,
  type Exploration,
  getExploration,
  getWatchFindings,
  PHASES,
  STATISTICS,
} from "../../api/precisionExplore";
import { useRequest, useSize } from "../../hooks";
import { formatInteger } from "../../lib/format";
import { t } from "../../strings";
import {
  type Column,
  FilterBox,
  FindingList,
  Notice,
  Pager,
  Segmented,
  Select,
  VirtualTable,
} from "../../widgets";
import { chosenEntry, type PrecisionProps } from "../state";
import { Figure, Hits, typeText, valueLabel } from "./cells";
import { Details } from "./Details";
import { Rules } from "./Rules";
import { hitsOf, phase, RULE_NAMES, ruleParams, search } from "./state";
import "./explore.css";

const words = t.explore;
const ROW_HEIGHT = 26;

const column = (
  key: keyof typeof words.columns,
  width: string,
  render: Column<EntryRow>["render"],
  numeric = false,
) => ({ key, title: words.columns[key], width, render, numeric });

const COLUMNS: Column<EntryRow>[] = [
  column("index", "68px", (row) => <span class="muted">{formatInteger(row.index + 1)}</span>, true),
  column("name", "minmax(170px, 3fr)", (row) => (
    <span title={row.key}>
      {row.name}{" "}
      <span class="muted">
        {[!row.name.endsWith(`.${row.type}`) && row.type, row.call > 0 && words.call(row.call)]
          .filter(Boolean)
          .join(", ")}
      </span>
    </span>
  )),
  column("value", "minmax(150px, 3fr)", ({ phase, value }) =>
    value ? (
      <span title={typeText(value)}>
        {valueLabel(phase, value)} <span class="muted">{typeText(value)}</span>
      </span>
    ) : (
      <span class="muted">{words.phases[phase]}</span>
    ),
  ),
  ...STATISTICS.map((name) =>
    column(name, "78px", (row) => <Figure value={row.value?.[name]} />, true),
  ),
  column("hits", "minmax(80px, 1.2fr)", (row) => <Hits rules={row.hits} />),
];

export function ExploreView({ query, version }: PrecisionProps) {
  const filters = { search: search.value, phase: phase.value, hits: hitsOf.value };
  const asked = { ...query, ...filters, ...ruleParams(), entry: chosenEntry.value };
  const key = JSON.stringify(asked);
  // Unless the user turns a page, the server sends the one that holds the chosen entry.
  const [page, setPage] = useState({ key: "", start: 0 });
  const start = page.key === key ? page.start : null;
  const { data, error } = useRequest(
    async (signal) => ({ ...(await getExploration({ ...asked, start }, signal)), b: query.b }),
    [key, start, version],
  );
  if (error || !data) return <Notice error={!!error}>{error ?? words.loading}</Notice>;
  const turn = (by: number) => setPage({ key, start: data.start + by * data.page_size });
  return (
    <div class="explore">
      <Rules rules={data.rules} />
      <div class="explore-main">
        <Findings run={query.b} version={version} />
        <div class="tab-bar inner-bar explore-bar">
          <Filters />
          <span class="muted">{words.extent(data.step, data.count, data.total)}</span>
          <Pager
            label={words.pages}
            page={{ items: data.rows, start: data.start, total: data.count, turn }}
          />
        </div>
        {data.notes.length > 0 && <p class="muted">{data.notes.join(" ")}</p>}
        <Entries data={data} />
        {data.entry && (
          <Details
            entry={data.entry}
            place={{ b: data.b, step: data.step, rank: data.rank }}
            version={version}
          />
        )}
      </div>
    </div>
  );
}

function Findings({ run, version }: { run: string; version: string }) {
  const { data } = useRequest((signal) => getWatchFindings(run, signal), [run, version]);
  const findings = (data?.findings ?? [])
    .filter((finding) => finding.run === run)
    .map(({ link: { dumpA: _keptAsItIs, ...link }, ...finding }) => ({ ...finding, link }));
  return findings.length > 0 ? <FindingList findings={findings} /> : null;
}

function Filters() {
  return (
    <>
      <FilterBox label={words.search} text={search} valid />
      <Segmented
        label={words.phase}
        hideLabel
        value={phase.value}
        options={[
          { value: "" as const, label: words.allPhases },
          ...PHASES.map((value) => ({ value, label: words.phases[value] })),
        ]}
        onChange={(value) => {
          phase.value = value;
        }}
      />
      <Select
        label={words.show}
        hideLabel
        value={hitsOf.value}
        options={[
          { value: "" as const, label: words.everyEntry },
          { value: "any" as const, label: words.anyHit },
          ...RULE_NAMES.map((value) => ({ value, label: words.rules[value] })),
        ]}
        onChange={(value) => {
          hitsOf.value = value;
        }}
      />
    </>
  );
}

function Entries({ data }: { data: Exploration }) {
  const box = useRef<HTMLDivElement>(null);
  const { height } = useSize(box);
  const chosen = data.entry?.key;
  const at = data.rows.findIndex((row) => row.key === chosen);
  useEffect(() => {
    const table = box.current?.querySelector(".table");
    if (!table) return;
    const top = Math.max(at, 0) * ROW_HEIGHT;
    const inSight = top >= table.scrollTop && top < table.scrollTop + table.clientHeight - 40;
    if (!inSight) table.scrollTop = top - table.clientHeight / 3;
  }, [at, data.start, height]);
  return (
    <div ref={box} class="explore-entries">
      {data.count > 0 ? (
        <VirtualTable
          label={words.entries}
          columns={COLUMNS}
          rows={data.rows}
          rowKey={(row) => row.index}
          rowHeight={ROW_HEIGHT}
          isSelected={(row) => row.key === chosen}
          onActivate={(row) => {
            chosenEntry.value = row.key;
          }}
        />
      ) : (
        <Notice>{data.total > 0 ? words.noMatch : words.empty}</Notice>
      )}
    </div>
  );
}
