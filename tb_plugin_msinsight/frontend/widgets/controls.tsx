/** Labelled form controls. Each takes its value and reports a change; none keeps state. */
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { t } from "../strings";

interface Control<T> {
  label: string;
  value: T;
  onChange(value: T): void;
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean;
}

export interface Option<T extends string> {
  value: T;
  label: string;
}

const labelClass = (hidden?: boolean) => (hidden ? "visually-hidden" : "field-label");

interface SliderProps extends Control<number> {
  min: number;
  max: number;
  step?: number;
  /** What is shown beside the slider, and read out. The value itself unless given. */
  valueText?: string;
  /** Shows a box to type the value in. */
  editable?: boolean;
}

export function Slider(props: SliderProps) {
  const { label, value, onChange, min, max, step = 1, valueText } = props;
  const id = useId();
  const onTyped = (input: HTMLInputElement) => {
    const typed = Number.isNaN(input.valueAsNumber) ? value : input.valueAsNumber;
    input.valueAsNumber = Math.min(max, Math.max(min, typed));
    onChange(input.valueAsNumber);
  };
  return (
    <div class="field">
      <label for={id} class={labelClass(props.hideLabel)}>
        {label}
      </label>
      <div class="slider">
        <input
          id={id}
          type="range"
          {...{ min, max, step, value }}
          aria-valuetext={valueText}
          disabled={min >= max}
          onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
        />
        {props.editable ? (
          <input
            type="number"
            aria-label={t.shell.exactValue(label)}
            {...{ min, max, step, value }}
            onChange={(event) => onTyped(event.currentTarget)}
          />
        ) : (
          <span class="slider-value">{valueText ?? value}</span>
        )}
      </div>
    </div>
  );
}

interface ChoiceProps<T extends string> extends Control<T> {
  options: readonly Option<T>[];
}

export function Select<T extends string>(props: ChoiceProps<T>) {
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={labelClass(props.hideLabel)}>
        {props.label}
      </label>
      <select
        id={id}
        value={props.value}
        onChange={(event) => props.onChange(event.currentTarget.value as T)}
      >
        {props.options.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </div>
  );
}

/** A few choices side by side: radio buttons that look like one split button. */
export function Segmented<T extends string>(props: ChoiceProps<T>) {
  const id = useId();
  return (
    <div class="field">
      <span id={id} class={labelClass(props.hideLabel)}>
        {props.label}
      </span>
      <div class="segmented" role="radiogroup" aria-labelledby={id}>
        {props.options.map(({ value, label }) => (
          <label key={value}>
            <input
              type="radio"
              name={id}
              checked={value === props.value}
              onChange={() => props.onChange(value)}
            />
            {label}
          </label>
        ))}
      </div>
    </div>
  );
}

interface CheckboxProps {
  label: ComponentChildren;
  checked: boolean;
  onChange(checked: boolean): void;
}

export function Checkbox({ label, checked, onChange }: CheckboxProps) {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {label}
    </label>
  );
}
