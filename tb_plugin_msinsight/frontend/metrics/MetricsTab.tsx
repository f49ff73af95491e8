import { useRef } from "preact/hooks";
import { TAG_KINDS } from "../api/runs";
import { useSize } from "../hooks";
import { fullScreenCopy, fullScreenId, pins } from "../state/cards";
import { selectedRuns } from "../state/runs";
import { booleanCodec, numberCodec, urlSignal } from "../state/url";
import { t } from "../strings";
import { ErrorBoundary, FilterBox, IconButton, Notice, Pager, pageOf, Segmented } from "../widgets";
import { CardGroup } from "./CardGroup";
import { CardSlot } from "./CardSlot";
import {
  cardPlaces,
  groups,
  kindFilter,
  presentKinds,
  tagFilter,
  tagFilterText,
} from "./catalogue";
import { GENERAL, parseCardId } from "./grouping";
import { cardWidth, SettingsPanel } from "./SettingsPanel";
import { CombinedCharts } from "./scalars";
import "./metrics.css";

const GROUPS_PER_PAGE = 50;
/** Up to this many groups all start open; of more, the first two do, so the rest can be scanned. */
const FEW_GROUPS = 8;

const settingsOpen = urlSignal("settings", true, booleanCodec);
const groupPage = urlSignal("groupPage", 1, numberCodec(1));

export function MetricsTab() {
  const cards = useRef<HTMLDivElement>(null);
  const { width } = useSize(cards);
  return (
    <div class="metrics">
      <Toolbar />
      <div class="metrics-body">
        <div ref={cards} class="metrics-cards" style={gridStyle(width, cardWidth.value)}>
          <LinkedCard />
          <Pinned />
          <Combined />
          <Groups />
        </div>
        {settingsOpen.value && <SettingsPanel />}
      </div>
    </div>
  );
}

/** A wide card takes a whole row, or half of one that has four columns or more. */
function gridStyle(width: number, columnWidth: number) {
  const columns = Math.max(1, Math.floor(width / columnWidth));
  return {
    "--card-width": `${columnWidth}px`,
    "--columns": String(columns),
    "--wide-columns": columns < 4 ? "1" : "2",
  };
}

function Toolbar() {
  const kinds = TAG_KINDS.filter(
    (kind) => presentKinds.value.includes(kind) || kind === kindFilter.value,
  );
  return (
    <div class="metrics-toolbar">
      <FilterBox label={t.metrics.filterTags} text={tagFilterText} valid={tagFilter.value.valid} />
      <Segmented
        label={t.metrics.kind}
        hideLabel
        options={["all" as const, ...kinds].map((value) => ({
          value,
          label: t.metrics.kinds[value],
        }))}
        value={kindFilter.value}
        onChange={(kind) => {
          kindFilter.value = kind;
        }}
      />
      <IconButton
        icon="settings"
        label={t.metrics.settings}
        expanded={settingsOpen.value}
        onClick={() => {
          settingsOpen.value = !settingsOpen.value;
        }}
      />
    </div>
  );
}

/** The card that a link shows in full screen. Its own place may be on a page that is not open. */
function LinkedCard() {
  const card = parseCardId(fullScreenId.value);
  const owner = fullScreenCopy.value;
  if (!card || (owner?.id === card.id && owner.clicked)) return null;
  return (
    <div class="metrics-linked">
      <CardSlot key={card.id} card={card} />
    </div>
  );
}

function Pinned() {
  const pinned = [...new Set(pins.value)].flatMap((id) => parseCardId(id) ?? []);
  if (pinned.length === 0) return null;
  const cards = pinned.filter((card) => cardPlaces.value.has(card.id));
  const absent = pinned.length - cards.length;
  return (
    <CardGroup group={{ key: "pinned", cards }} title={t.metrics.pinned} startsOpen>
      {absent > 0 && <span class="muted">{t.metrics.absentPins(absent)}</span>}
      <button
        type="button"
        class="text-button"
        onClick={() => {
          pins.value = [];
        }}
      >
        {t.metrics.unpinAll}
      </button>
    </CardGroup>
  );
}

function Combined() {
  if (kindFilter.value !== "all" && kindFilter.value !== "scalars") return null;
  return (
    <ErrorBoundary name={t.metrics.kinds.scalars}>
      <CombinedCharts runs={selectedRuns.value} />
    </ErrorBoundary>
  );
}

function Groups() {
  const page = pageOf(groups.value, GROUPS_PER_PAGE, groupPage);
  if (page.total === 0) return <Notice>{whyEmpty()}</Notice>;
  const allOpen = page.total <= FEW_GROUPS || tagFilterText.value !== "";
  return (
    <>
      <Pager label={t.metrics.groupPages} page={page} />
      {page.items.map((group, index) => (
        <CardGroup
          key={group.key}
          group={group}
          title={groupTitle(group.key)}
          startsOpen={allOpen || index < 2}
        />
      ))}
    </>
  );
}

function whyEmpty(): string {
  if (selectedRuns.value.length === 0) return t.shell.noSelectedRuns;
  if (selectedRuns.value.some((run) => run.pending)) return t.shell.readingSelected;
  return presentKinds.value.length === 0 ? t.metrics.noTags : t.metrics.noMatchingTags;
}

function groupTitle(key: string): string {
  if (key === GENERAL) return t.metrics.general;
  const kind = TAG_KINDS.find((candidate) => candidate === key);
  return kind ? t.metrics.kinds[kind] : key.slice(0, -1);
}
