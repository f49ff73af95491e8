/** The controls in the tab's bar. */
import { batch, type Signal } from "@preact/signals";
import { useEffect, useId, useState } from "preact/hooks";
import { t } from "../strings";
import { IconButton, Select } from "../widgets";
import { nearest } from "./pairing";
import { chosenEntry, dumpRank, dumpStep, NO_RUN, runA, runB, tolerance } from "./state";

function showRuns(a: string, b: string): void {
  batch(() => {
    runA.value = a || NO_RUN;
    runB.value = b;
    dumpStep.value = null;
    dumpRank.value = null;
    chosenEntry.value = "";
  });
}

export function RunChoice({ names, a, b }: { names: string[]; a: string; b: string }) {
  const options = names.map((name) => ({ value: name, label: name }));
  const onSuspect = (name: string) => {
    // A good run that was only guessed is guessed again.
    const guessed = a !== "" && a === nearest(b, names);
    showRuns(name === a ? b : guessed ? nearest(name, names) : a, name);
  };
  return (
    <>
      <Select
        label={t.precision.good}
        value={a}
        options={[{ value: "", label: t.precision.noRun }, ...options]}
        onChange={(name) => showRuns(name, name === b && a ? a : b)}
      />
      <IconButton
        icon="swap"
        label={t.precision.swap}
        disabled={!a}
        onClick={() => showRuns(b, a)}
      />
      <Select label={t.precision.suspect} value={b} options={options} onChange={onSuspect} />
    </>
  );
}

interface PositionProps {
  positions: [number, number][];
  step: number | null;
  rank: number | null;
}

export function PositionChoice({ positions, step, rank }: PositionProps) {
  const ofStep = positions.filter(([each]) => step === null || each === step);
  const steps = positions.map(([each]) => each);
  const ranks = ofStep.map(([, each]) => each);
  return (
    <>
      <NumberChoice label={t.precision.step} among={steps} value={step} state={dumpStep} />
      <NumberChoice label={t.precision.rank} among={ranks} value={rank} state={dumpRank} />
    </>
  );
}

function NumberChoice(props: {
  label: string;
  among: number[];
  value: number | null;
  state: Signal<number | null>;
}) {
  const numbers = [...new Set(props.among)].sort((x, y) => x - y).map(String);
  if (numbers.length < 2) return null;
  return (
    <Select
      label={props.label}
      value={String(props.value ?? "")}
      options={[
        { value: "", label: t.precision.automatic },
        ...numbers.map((value) => ({ value, label: value })),
      ]}
      onChange={(value) => {
        props.state.value = value ? Number(value) : null;
      }}
    />
  );
}

/** Takes effect on Enter or on leaving, as each change compares the dumps anew. */
export function ToleranceBox() {
  const id = useId();
  const [draft, setDraft] = useState(tolerance.value);
  useEffect(() => setDraft(tolerance.value), [tolerance.value]);
  return (
    <div class="field">
      <label for={id} class="field-label">
        {t.precision.tolerance}
      </label>
      <input
        id={id}
        class="precision-tolerance"
        type="text"
        spellcheck={false}
        placeholder={t.precision.byDtype}
        title={t.precision.toleranceHint}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onChange={(event) => {
          tolerance.value = event.currentTarget.value.trim();
        }}
      />
    </div>
  );
}
