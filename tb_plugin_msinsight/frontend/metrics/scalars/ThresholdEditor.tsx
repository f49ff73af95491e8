import { useState } from "preact/hooks";
import { SEVERITIES, type Severity } from "../../api/findings";
import type { RulesEdit, Threshold } from "../../api/rules";
import type { RunInfo } from "../../api/runs";
import { changeRules, thresholdsOn } from "../../state/rules";
import { t } from "../../strings";
import { Checkbox, Dialog, IconButton, Notice, Select } from "../../widgets";
import { groups } from "../catalogue";

interface Props {
  tags: readonly string[];
  runs: readonly RunInfo[];
  onClose(): void;
}

const describe = ({ tag, above, below, run, severity }: Threshold) =>
  [t.rules.limits(tag, above, below), run ?? t.rules.allRuns, t.findings.severities[severity]].join(
    " · ",
  );

/** Lists a chart's thresholds, and sets one. */
export function ThresholdEditor({ tags, runs, onClose }: Props) {
  const s = t.rules;
  const listed = thresholdsOn(tags);
  const known = listed.find(({ source }) => source === "page");
  const [above, setAbove] = useState(`${known?.above ?? ""}`);
  const [below, setBelow] = useState(`${known?.below ?? ""}`);
  const [run, setRun] = useState(known?.run ?? "");
  const [severity, setSeverity] = useState<Severity>(known?.severity ?? "warning");
  const [everywhere, setEverywhere] = useState(false);
  const [failure, setFailure] = useState<string>();
  const cards = groups.value.flatMap((group) => group.cards);
  const shown = new Set([...tags, ...cards.flatMap((c) => (c.kind === "scalars" ? [c.tag] : []))]);
  const names = new Set([...runs.map(({ name }) => name), ...(known?.run ? [known.run] : [])]);

  const change = async (edit: RulesEdit) => {
    const refusal = await changeRules(edit);
    setFailure(refusal);
    return !refusal;
  };
  const save = async (event: Event) => {
    event.preventDefault();
    const limit = (text: string) => (text === "" ? null : Number(text));
    const rest = { above: limit(above), below: limit(below), run: run || null, severity };
    if ((rest.above ?? Infinity) < (rest.below ?? -Infinity)) return setFailure(s.crossedLimits);
    const set_thresholds = [...(everywhere ? shown : tags)].map((tag) => ({ tag, ...rest }));
    if (await change({ set_thresholds })) onClose();
  };
  const remove = ({ tag, run }: Threshold) =>
    change({ remove_thresholds: [...(everywhere ? shown : [tag])].map((tag) => ({ tag, run })) });

  return (
    <Dialog title={s.thresholdsOf(tags.join(", "))} onClose={onClose}>
      <p class="muted">{s.thresholdsHint}</p>
      <form class="threshold-form" onSubmit={save}>
        <LimitBox label={s.above} text={above} onChange={setAbove} />
        <LimitBox label={s.below} text={below} onChange={setBelow} />
        <Select
          label={s.appliesTo}
          value={run}
          options={["", ...names].map((value) => ({ value, label: value || s.allRuns }))}
          onChange={setRun}
        />
        <Select<Severity>
          label={s.severity}
          value={severity}
          options={SEVERITIES.map((value) => ({ value, label: t.findings.severities[value] }))}
          onChange={setSeverity}
        />
        <footer>
          {shown.size > tags.length && (
            <Checkbox
              label={s.allShown(shown.size)}
              checked={everywhere}
              onChange={setEverywhere}
            />
          )}
          <button type="submit" class="text-button" disabled={above === "" && below === ""}>
            {s.save}
          </button>
        </footer>
      </form>
      {failure && <Notice error>{failure}</Notice>}
      {listed.length > 0 && (
        <ul class="dialog-rows">
          {listed.map((threshold, index) => (
            <li key={index}>
              <bdi>{describe(threshold)}</bdi>
              {threshold.source === "file" ? (
                <span class="badge">{s.fromFile}</span>
              ) : (
                <IconButton icon="remove" label={s.remove} onClick={() => remove(threshold)} />
              )}
            </li>
          ))}
        </ul>
      )}
    </Dialog>
  );
}

function LimitBox(props: { label: string; text: string; onChange(text: string): void }) {
  return (
    <label class="field">
      <span class="field-label">{props.label}</span>
      <input
        type="number"
        step="any"
        defaultValue={props.text}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    </label>
  );
}
