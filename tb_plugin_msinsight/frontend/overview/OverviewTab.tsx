import { batch, computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { toNumber } from "../api/client";
import { type RunInfo, TAG_KINDS } from "../api/runs";
import { compileFilter } from "../lib/filter";
import { formatAgo, formatInteger, formatMinute, formatTime } from "../lib/format";
import { sortCodec, sortRows } from "../lib/sort";
import { NotRead } from "../shell/NotRead";
import { findingsByRun, rankOf } from "../state/findings";
import { activeTab } from "../state/navigation";
import {
  matchingRuns,
  runFilter,
  runs,
  runsMatching,
  selectedNames,
  selectOnly,
} from "../state/runs";
import { listing } from "../state/server";
import { stringCodec, urlSignal } from "../state/url";
import { t } from "../strings";
import { type Column, FilterBox, Notice, RunLabel, SeverityBadge, VirtualTable } from "../widgets";
import { Attention } from "./Attention";
import { Problems } from "./Problems";
import { Sparkline } from "./Sparkline";
import "./overview.css";

const CLOCK_MS = 15_000;

const searchText = urlSignal("search", "", stringCodec);
const sort = urlSignal("sort", { key: "name", descending: false }, sortCodec);
const search = computed(() => compileFilter(searchText.value));
/** Ticks, so that "2 minutes ago" goes on counting when a run has stopped. */
const clock = signal(0);

const COLUMNS: Column<RunInfo>[] = [
  {
    key: "name",
    title: t.overview.run,
    width: "minmax(168px, 3fr)",
    sortValue: (run) => run.name,
    render: (run) => <Name run={run} />,
  },
  {
    key: "findings",
    title: t.findings.title,
    width: "100px",
    sortValue: (run) => {
      const [gravest] = findingsByRun.value.get(run.name) ?? [];
      return gravest ? rankOf(gravest) : null;
    },
    render: (run) => <Gravest run={run} />,
  },
  {
    key: "loss",
    title: t.overview.loss,
    width: "230px",
    sortValue: (run) => toNumber(run.last_loss ?? "NaN"),
    render: (run) => <Loss run={run} />,
  },
  {
    key: "step",
    title: t.overview.lastStep,
    width: "96px",
    numeric: true,
    sortValue: (run) => run.last_step,
    render: (run) => (run.last_step === null ? t.overview.nothing : formatInteger(run.last_step)),
  },
  {
    key: "created",
    title: t.overview.created,
    width: "134px",
    sortValue: (run) => run.created,
    render: (run) => (run.created === null ? t.overview.nothing : formatMinute(run.created)),
  },
  {
    key: "update",
    title: t.overview.lastUpdate,
    width: "134px",
    sortValue: (run) => run.last_update,
    render: (run) =>
      run.last_update === null ? t.overview.nothing : <Ago seconds={run.last_update} />,
  },
  {
    key: "holds",
    title: t.overview.holds,
    width: "minmax(160px, 6fr)",
    sortValue: (run) => TAG_KINDS.reduce((sum, kind) => sum + run[kind].length, 0),
    render: (run) => <Holdings run={run} />,
  },
];

const found = computed(() => runsMatching(matchingRuns.value, search.value));
const isShown = computed(() => {
  const filters = [runFilter.value, search.value];
  return (name: string) => filters.every((filter) => filter.test(name));
});
const rows = computed(() => {
  const { key, descending } = sort.value;
  // The listing is in the order of names already.
  if (key === "name") return descending ? found.value.toReversed() : found.value;
  return sortRows(found.value, COLUMNS, sort.value);
});

function openMetrics(run: RunInfo): void {
  batch(() => {
    if (runs.value.length > 1) selectOnly(run.name);
    activeTab.value = "metrics";
  });
  document.getElementById("tab-metrics")?.focus();
}

export function OverviewTab() {
  useEffect(() => {
    const timer = setInterval(() => clock.value++, CLOCK_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <div class="overview">
      <div class="overview-head">
        <FilterBox label={t.overview.search} text={searchText} valid={search.value.valid} />
        <span>{t.overview.runCount(rows.value.length, runs.value.length)}</span>
        <span class="overview-logdirs muted">{listing.value?.logdirs.join(", ")}</span>
      </div>
      <Attention runCount={found.value.length} isShown={isShown.value} />
      <VirtualTable
        label={t.overview.runs}
        columns={COLUMNS}
        rows={rows.value}
        rowKey={(run) => run.name}
        rowHeight={40}
        sort={sort.value}
        onSort={(next) => {
          sort.value = next;
        }}
        onActivate={openMetrics}
      />
      {rows.value.length === 0 && <Notice>{t.shell.noMatchingRuns}</Notice>}
      <Problems />
    </div>
  );
}

function Name({ run }: { run: RunInfo }) {
  return (
    <span class={selectedNames.value.has(run.name) ? undefined : "overview-unselected"}>
      <RunLabel name={run.name} />
    </span>
  );
}

function Loss({ run }: { run: RunInfo }) {
  if (run.pending) return <NotRead name={run.name} />;
  return run.loss_tag === null ? t.overview.nothing : <Sparkline run={run} tag={run.loss_tag} />;
}

function Gravest({ run }: { run: RunInfo }) {
  return <SeverityBadge findings={findingsByRun.value.get(run.name) ?? []} />;
}

function Ago({ seconds }: { seconds: number }) {
  clock.value;
  return <span title={formatTime(seconds)}>{formatAgo(seconds, Date.now() / 1000)}</span>;
}

function Holdings({ run }: { run: RunInfo }) {
  const tagged: readonly string[] = TAG_KINDS;
  const labels = [
    ...TAG_KINDS.filter((kind) => run[kind].length > 0).map((kind) =>
      t.overview.holding(kind, run[kind].length),
    ),
    ...run.kinds
      .filter((kind) => !tagged.includes(kind))
      .map((kind) => t.overview.holding(kind, 0)),
  ];
  return (
    <span class="overview-holdings" title={labels.join(", ")}>
      {labels.map((label) => (
        <span key={label} class="badge">
          {label}
        </span>
      ))}
    </span>
  );
}
