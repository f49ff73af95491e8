import { getSetup, type Setup, type SetupRow, type Side } from "../../api/setup";
import { useRequest } from "../../hooks";
import { compileFilter } from "../../lib/filter";
import { runs } from "../../state/runs";
import { enumCodec, stringCodec, urlSignal, wholeOrNullCodec } from "../../state/url";
import { t } from "../../strings";
import { FilterBox, Notice, Segmented, Select } from "../../widgets";
import { NO_RUN, type PrecisionProps } from "../state";
import { choose, nameOf } from "./choosing";
import { Group } from "./Group";
import "./setup.css";

const words = t.setup;
const SOURCES = ["packs", "hparams"] as const;
const chosenSource = urlSignal("setupOf", "packs", enumCodec(SOURCES));
const chosenA = urlSignal("setupA", "", stringCodec);
const chosenB = urlSignal("setupB", "", stringCodec);
const chosenRank = urlSignal("setupRank", null, wholeOrNullCodec);
const filterText = urlSignal("setupFilter", "", stringCodec);

export function SetupView({ query, sources }: PrecisionProps) {
  const offered: Record<(typeof SOURCES)[number], Side[]> = {
    packs: sources.packs,
    hparams: runs.value
      .filter(({ kinds }) => kinds.includes("hparams"))
      .map(({ name }) => ({ run: name, file: "" })),
  };
  const usable = SOURCES.filter((each) => offered[each].length > 0);
  const source = usable.find((each) => each === chosenSource.value) ?? usable[0] ?? "packs";
  const [nearA, b] = choose(offered[source], { a: chosenA.value, b: chosenB.value }, query);
  const a = chosenA.value === NO_RUN ? undefined : nearA;
  const versions = runs.value.filter(({ name }) => name === a?.run || name === b?.run);
  const { data, error } = useRequest(
    async (signal) => b && { alone: !a, ...(await getSetup(a, b, chosenRank.value, signal)) },
    [a && nameOf(a), b && nameOf(b), chosenRank.value, versions.map((run) => run.version).join()],
  );
  if (!b) return <Notice>{words.nothing}</Notice>;

  const options = offered[source].map(nameOf).map((value) => ({ value, label: value }));
  const ranks = data?.ranks.map(String) ?? [];
  return (
    <>
      <div class="tab-bar inner-bar setup-bar">
        {usable.length > 1 && (
          <Segmented
            label={words.source}
            value={source}
            options={usable.map((value) => ({ value, label: words.sources[value] }))}
            onChange={(value) => {
              chosenSource.value = value;
            }}
          />
        )}
        <Select
          label={words.good}
          value={a ? nameOf(a) : NO_RUN}
          options={[{ value: NO_RUN, label: words.alone }, ...options]}
          onChange={(value) => {
            [chosenA.value, chosenB.value] = [value, nameOf(b)];
          }}
        />
        <Select
          label={words.suspect}
          value={nameOf(b)}
          options={options}
          onChange={(value) => {
            chosenB.value = value;
          }}
        />
        {ranks.length > 1 && (
          <Select
            label={words.rank}
            value={ranks.find((rank) => rank === String(chosenRank.value)) ?? ranks[0] ?? ""}
            options={ranks.map((value) => ({ value, label: value }))}
            onChange={(value) => {
              chosenRank.value = Number(value);
            }}
          />
        )}
        <FilterBox
          label={words.filter}
          text={filterText}
          valid={compileFilter(filterText.value).valid}
        />
      </div>
      {error || !data ? (
        <Notice error={!!error}>{error ?? words.loading}</Notice>
      ) : (
        <Rows {...data} />
      )}
    </>
  );
}

function Rows({ rows, notes, alone }: Setup & { alone: boolean }) {
  const filter = compileFilter(filterText.value);
  const shown = rows.filter((row) =>
    [row.key, row.a, row.b, words.areas[row.area]].some((text) => text && filter.test(text)),
  );
  const groupOf = (row: SetupRow) =>
    alone ? row.area : row.noise ? "noise" : row.affects_numbers ? "numeric" : "other";
  const real = rows.filter((row) => !row.noise);
  const numeric = real.filter((row) => row.affects_numbers);
  return (
    <div class="setup">
      {!alone && (
        <p class="setup-verdict" role="status">
          {real.length > 0 ? words.verdict(real.length, numeric.length) : words.same}
        </p>
      )}
      {notes.length > 0 && <p class="muted">{notes.slice(0, 20).join(" ")}</p>}
      {rows.length > 0 && shown.length === 0 && <Notice>{words.noMatch}</Notice>}
      {Object.entries(alone ? words.areas : words.groups).map(([id, title]) => {
        const own = shown.filter((row) => groupOf(row) === id);
        const open = id !== "noise" || filterText.value !== "";
        return own.length > 0 && <Group key={id} rows={own} {...{ title, alone, open }} />;
      })}
    </div>
  );
}
