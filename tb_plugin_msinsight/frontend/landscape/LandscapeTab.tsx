import { ApiError } from "../api/client";
import { getLandscape, getLandscapes, type LandscapeEntry } from "../api/landscapes";
import { useRequest } from "../hooks/useRequest";
import { runs, selectedRuns } from "../state/runs";
import { t } from "../strings";
import { Notice, Pager, pageOf, Segmented, Select } from "../widgets";
import { entryFor, intervalOptions } from "./choices";
import { Appearance, choice, Player, setter, ViewChoice } from "./controls";
import { LandscapeCard, type Loaded, rangeOf } from "./LandscapeCard";
import * as state from "./state";
import { toSurface } from "./surface";
import "./landscape.css";

const TILES = 6;

export function LandscapeTab() {
  const holders = runs.value.filter(({ kinds }) => kinds.includes("landscapes"));
  const versions = JSON.stringify(holders.map(({ name, version }) => [name, version]));
  const { data, error } = useRequest(getLandscapes, [versions]);
  if (holders.length === 0) return <HowToRecord />;
  if (!data) return <Notice error={Boolean(error)}>{error ?? t.landscape.loading}</Notice>;
  const byRun = selectedRuns.value
    .map(({ name }) => data.landscapes.filter(({ run }) => run === name))
    .filter((own) => own.length > 0);
  if (byRun.length === 0)
    return <Notice>{t.landscape.noneSelected(holders[0]?.name ?? "")}</Notice>;
  return <Landscapes byRun={byRun} />;
}

/** A landscape that cannot be read does not cost the others. */
async function load(entry: LandscapeEntry, signal: AbortSignal): Promise<Loaded> {
  try {
    return { entry, surface: toSurface(await getLandscape(entry, signal)) };
  } catch (error) {
    if (error instanceof ApiError) return { entry, error: error.message };
    throw error;
  }
}

function chosenPair(entries: readonly LandscapeEntry[]): LandscapeEntry[] {
  const pair: LandscapeEntry[] = [];
  for (const wanted of state.overlaid) {
    const free = entries.filter((entry) => !pair.includes(entry));
    const entry = free.find(({ run }) => run === wanted.value) ?? free[0];
    if (entry) pair.push(entry);
  }
  return pair;
}

function Landscapes({ byRun }: { byRun: readonly LandscapeEntry[][] }) {
  const words = t.landscape;
  const options = intervalOptions(byRun.flat());
  const interval = options.find(({ value }) => value === state.interval.value)?.value ?? "training";
  const entries = byRun.flatMap((own) => entryFor(own, interval) ?? []);
  const overlaid = state.layout.value === "overlaid" && entries.length > 1;
  const page = pageOf(entries, TILES, state.pageNumber);
  const wanted = overlaid ? chosenPair(entries) : page.items;
  const { data, error } = useRequest(
    (signal) => Promise.all(wanted.map((entry) => load(entry, signal))),
    [JSON.stringify(wanted)],
  );
  const loaded = data ?? [];
  const cards = overlaid && loaded.length === 2 ? [loaded] : loaded.map((each) => [each]);
  const surfaces = loaded.flatMap(({ surface }) => surface ?? []);
  return (
    <div class="landscape">
      <div class="tab-bar">
        <ViewChoice />
        <Select
          label={words.interval}
          options={options}
          value={interval}
          onChange={setter(state.interval)}
        />
        {entries.length > 1 && (
          <Segmented
            label={words.layout}
            hideLabel
            {...choice(state.layout, state.LAYOUTS, words.layouts)}
          />
        )}
        {overlaid &&
          state.overlaid.map((signal, index) => (
            <Select
              key={signal}
              label={index ? words.secondRun : words.firstRun}
              options={entries
                .filter((entry) => index === 0 || entry !== wanted[0])
                .map(({ run }) => ({ value: run, label: run }))}
              value={wanted[index]?.run ?? ""}
              onChange={setter(signal)}
            />
          ))}
        <Player longest={surfaces.toSorted((a, b) => b.path.length - a.path.length)[0]} />
        {!overlaid && <Pager label={words.pages} page={page} />}
      </div>
      <div class="tab-bar">
        <Appearance several={cards.length > 1} overlaid={overlaid} />
        {state.view.value === "3d" && <span class="muted">{words.dragHint}</span>}
      </div>
      {overlaid && (
        <p class="tab-note">
          {words.ownPlanes} {state.view.value === "heat" && words.heatAndLines}
        </p>
      )}
      {entries.length < byRun.length && (
        <p class="tab-note">{words.lacking(byRun.length - entries.length)}</p>
      )}
      {(error || !data) && <Notice error={Boolean(error)}>{error ?? words.loading}</Notice>}
      <div class="landscape-tiles">
        {cards.map((shown) => (
          <LandscapeCard
            key={shown[0]?.entry.run}
            shown={shown}
            range={rangeOf(state.sameScale.value ? loaded : shown)}
          />
        ))}
      </div>
    </div>
  );
}

function HowToRecord() {
  const { empty } = t.landscape;
  return (
    <div class="empty-state">
      <h2>{empty.title}</h2>
      <p>{empty.what}</p>
      <h3>{t.shell.empty.mindspore}</h3>
      <pre>{empty.mindsporeCode}</pre>
      <h3>{t.shell.empty.pytorch}</h3>
      <pre>{empty.pytorchCode}</pre>
    </div>
  );
}
