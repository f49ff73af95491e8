import type { Sources } from "../api/precision";
import { runs, selectedRuns } from "../state/runs";
import { t } from "../strings";
import { ErrorBoundary, Notice, Segmented } from "../widgets";
import { PositionChoice, RunChoice, ToleranceBox } from "./choices";
import { chosenView, NO_RUN, runA, runB } from "./state";
import { chooseDumps, useSources, versionOf } from "./subject";
import { VIEWS } from "./views";
import "./precision.css";

export function PrecisionTab() {
  const { data, error } = useSources();
  if (!data) return <Notice error={!!error}>{error ?? t.precision.loading}</Notice>;
  return <Frame sources={data} />;
}

function Frame({ sources }: { sources: Sources }) {
  const shown = new Set([runA.value, runB.value, ...selectedRuns.value.map((run) => run.name)]);
  const dumps = sources.dumps.filter(({ run }) => shown.has(run));
  const { query: chosen, positions } = chooseDumps(dumps);
  const { a, b, step, rank } = chosen;

  const views = VIEWS.filter(({ needs }) => needs === "nothing" || (needs === "a dump" ? b : a));
  const asked = views.find(({ id }) => id === chosenView.value);
  const view = asked ?? views[0];
  if (!view || !(b || asked || sources.packs.some(({ run }) => shown.has(run)))) {
    return <Empty hidden={sources.dumps.length + sources.packs.length > 0} />;
  }

  // Without dumps, the runs that a link names are still of use to the view of set-ups.
  const query = b
    ? chosen
    : { ...chosen, a: runA.value === NO_RUN ? "" : runA.value, b: runB.value };
  const version = versionOf(query);
  const ofDumps = view.needs !== "nothing";
  return (
    <div class="precision">
      <div class="tab-bar">
        {b && <RunChoice names={dumps.map(({ run }) => run)} a={a} b={b} />}
        <Segmented
          label={t.precision.view}
          hideLabel
          value={view.id}
          options={views.map(({ id, title }) => ({ value: id, label: title }))}
          onChange={(id) => {
            chosenView.value = id;
          }}
        />
        {ofDumps && <PositionChoice {...{ positions, step, rank }} />}
        {ofDumps && a && <ToleranceBox />}
      </div>
      <section class="tab-view" aria-label={view.title}>
        <ErrorBoundary key={view.id} name={view.title}>
          <view.View {...{ query, version, sources }} />
        </ErrorBoundary>
      </section>
    </div>
  );
}

function Empty({ hidden }: { hidden: boolean }) {
  const { empty } = t.precision;
  if (hidden) return <Notice>{empty.noneSelected}</Notice>;
  const setup = VIEWS.find(({ needs }) => needs === "nothing");
  const showSetup = () => {
    chosenView.value = setup?.id ?? "";
  };
  return (
    <div class="precision-empty">
      <div class="empty-state">
        <h2>{empty.title}</h2>
        <p>{empty.howTo}</p>
        <pre>{empty.dumpCode}</pre>
        <p>{empty.packs}</p>
        <pre>{empty.packCode}</pre>
        <p>{empty.msprobe}</p>
        {setup && runs.value.length > 1 && (
          <p>
            <button type="button" class="text-button" onClick={showSetup}>
              {empty.compareSettings}
            </button>
          </p>
        )}
      </div>
    </div>
  );
}
