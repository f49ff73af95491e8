import { computed } from "@preact/signals";
import { AS_VERTICAL, indexAfterKey } from "../lib/keys";
import { activeTab } from "../state/navigation";
import { runs } from "../state/runs";
import { listing } from "../state/server";
import { booleanCodec, urlSignal } from "../state/url";
import { t } from "../strings";
import { ErrorBoundary, IconButton, Notice } from "../widgets";
import { EmptyState } from "./EmptyState";
import { LanguageSwitch } from "./LanguageSwitch";
import { RunSelector } from "./RunSelector";
import { ConnectionBanner, LoadingProgress, ProblemBadge } from "./status";
import { type SubTab, TABS } from "./tabs";
import "./shell.css";

const sidebarOpen = urlSignal("sidebar", true, booleanCodec);
const hasRuns = computed(() => runs.value.length > 0);
const phase = computed(() => {
  if (hasRuns.value) return "ready";
  return listing.value?.loading === false ? "empty" : "loading";
});

export function Shell() {
  const tab = TABS.find(({ id }) => id === activeTab.value) ?? TABS[0];
  return (
    <div class="shell">
      <header class="shell-bar">
        <IconButton
          icon="sidebar"
          label={t.shell.runSelector}
          expanded={hasRuns.value && sidebarOpen.value}
          disabled={!hasRuns.value}
          onClick={() => {
            sidebarOpen.value = !sidebarOpen.value;
          }}
        />
        <TabList current={tab} />
        <LoadingProgress />
        <ProblemBadge />
        <LanguageSwitch />
      </header>
      <ConnectionBanner />
      <div class="shell-body">
        {hasRuns.value && sidebarOpen.value && <RunSelector />}
        <div class="shell-panel" id="panel" role="tabpanel" aria-labelledby={`tab-${tab.id}`}>
          <ErrorBoundary key={tab.id} name={tab.title}>
            {phase.value === "ready" && <tab.View />}
            {phase.value === "empty" && <EmptyState />}
            {phase.value === "loading" && <Notice>{t.shell.lookingForRuns}</Notice>}
          </ErrorBoundary>
        </div>
      </div>
    </div>
  );
}

function TabList({ current }: { current: SubTab }) {
  const onKeyDown = (event: KeyboardEvent) => {
    const key = AS_VERTICAL[event.key] ?? event.key;
    const next = TABS[indexAfterKey(key, TABS.indexOf(current), TABS.length) ?? -1];
    if (!next) return;
    event.preventDefault();
    activeTab.value = next.id;
    document.getElementById(`tab-${next.id}`)?.focus();
  };
  return (
    <div class="shell-tabs" role="tablist" aria-label={t.shell.views} onKeyDown={onKeyDown}>
      {TABS.map((tab) => (
        <button
          key={tab.id}
          id={`tab-${tab.id}`}
          type="button"
          role="tab"
          aria-selected={tab === current}
          aria-controls="panel"
          tabIndex={tab === current ? 0 : -1}
          onClick={() => {
            activeTab.value = tab.id;
          }}
        >
          {tab.title}
        </button>
      ))}
    </div>
  );
}
