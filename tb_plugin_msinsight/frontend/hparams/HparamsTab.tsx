import { useEffect } from "preact/hooks";
import { stringCodec, urlSignal } from "../state/url";
import { t } from "../strings";
import { ErrorBoundary, Notice, Segmented } from "../widgets";
import { followSweep, knownMetrics, loadError, loaded, sweep } from "./data";
import { MetricBar } from "./MetricBar";
import { Notes, useNotes } from "./notes";
import { RunTable } from "./table";
import { VIEWS } from "./views";
import "./hparams.css";

const viewId = urlSignal("view", "parallel", stringCodec);

export function HparamsTab() {
  useEffect(followSweep, []);
  useNotes();
  const error = loadError.value;
  if (!loaded.value) return <Notice error={!!error}>{error ?? t.hparams.loading}</Notice>;
  if (!sweep.value.parameters.length && !knownMetrics.value.length) {
    return <Notice>{t.hparams.none}</Notice>;
  }
  const view = VIEWS.find(({ id }) => id === viewId.value) ?? VIEWS[0];
  return (
    <div class="hparams">
      <MetricBar />
      {view && (
        <section class="hparams-view" aria-label={view.title}>
          <Segmented
            label={t.hparams.view}
            hideLabel
            value={view.id}
            options={VIEWS.map(({ id, title }) => ({ value: id, label: title }))}
            onChange={(id) => {
              viewId.value = id;
            }}
          />
          <ErrorBoundary key={view.id} name={view.title}>
            {sweep.value.parameters.length ? <view.View /> : <Notice>{t.hparams.none}</Notice>}
          </ErrorBoundary>
        </section>
      )}
      <Notes />
      <RunTable />
    </div>
  );
}
