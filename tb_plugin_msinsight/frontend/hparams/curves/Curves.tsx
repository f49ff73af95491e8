import { compareText } from "../../lib/sort";
import { ChartCard } from "../../metrics/scalars";
import { runs } from "../../state/runs";
import { listCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { Notice, Select } from "../../widgets";
import { sweep, target } from "../data";
import { pickedRows, rankedRows } from "../selection";

const BEST_FEW = 5;

/** Empty for the target's. */
const chosenTags = urlSignal<readonly string[]>("curves", [], listCodec);

function choose(tags: readonly string[]): void {
  chosenTags.value = tags;
}

const parentOf = (run: string) => run.slice(0, Math.max(run.lastIndexOf("/"), 0)) || ".";

export function Curves() {
  const s = t.sweepTable.curves;
  const anyPicked = pickedRows.value.length > 0;
  const rows = anyPicked ? pickedRows.value : rankedRows.value.slice(0, BEST_FEW);
  const names = new Set(rows.map((row) => sweep.value.runs[row]));
  // Keras and `add_scalars` keep a trial's curves in its sub-directories.
  const trials = new Set(sweep.value.runs);
  const shown = runs.value.filter(({ name }) =>
    names.has(trials.has(name) ? name : parentOf(name)),
  );
  const known = [...new Set(shown.flatMap((run) => run.scalars))].sort(compareText);
  const aim = target.value?.name;
  const wanted = [
    ...chosenTags.value,
    aim,
    aim?.replace(/^[^/]*\//, ""),
    shown[0]?.loss_tag,
    known[0],
  ];
  const first = wanted.find((tag) => tag && known.includes(tag));
  if (!first) return <Notice>{rows.length ? s.none : t.sweepTable.noRows}</Notice>;
  const tags = chosenTags.value.length > 1 ? chosenTags.value : [first];
  const holding = shown.filter((run) => tags.some((tag) => run.scalars.includes(tag)));
  const id = tags.length > 1 ? "combined:sweep" : `scalars:${first}`;
  return (
    <div class="sweep-curves">
      <div class="tab-bar inner-bar">
        <Select
          label={s.tag}
          value={first}
          options={known.map((tag) => ({ value: tag, label: tag }))}
          onChange={(tag) => choose([tag])}
        />
        <span class="muted">
          {!anyPicked && s.best(rows.length)}{" "}
          {holding.length < shown.length && s.lacking(shown.length - holding.length)}
        </span>
      </div>
      <ChartCard
        key={id}
        id={id}
        tags={tags}
        runs={holding}
        onTags={choose}
        custom={tags.length > 1}
      />
    </div>
  );
}
