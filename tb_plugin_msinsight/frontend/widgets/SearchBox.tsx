import type { Signal } from "@preact/signals";
import type { ComponentChildren, InputHTMLAttributes, Ref } from "preact";
import { useId } from "preact/hooks";
import { t } from "../strings";
import { Icon, type IconName } from "./Icon";

type InputProps = Pick<
  InputHTMLAttributes<HTMLInputElement>,
  "placeholder" | "onKeyDown" | "aria-controls" | "aria-activedescendant" | "aria-invalid"
>;

interface Props extends InputProps {
  label: string;
  text: Signal<string>;
  /** Called just before `text` changes. */
  onType?(): void;
  /** What is wrong with the text. A box that can have a hint passes `null` while it has none. */
  hint?: ComponentChildren;
  icon?: IconName;
  class?: string;
  inputRef?: Ref<HTMLInputElement>;
}

export function SearchBox(props: Props) {
  const { label, text, onType, hint, icon = "search", class: extra, inputRef, ...input } = props;
  const id = useId();
  const hinted = hint !== undefined;
  return (
    <div class={extra ? `filter-box ${extra}` : "filter-box"}>
      <Icon name={icon} />
      <input
        ref={inputRef ?? null}
        type="search"
        aria-label={label}
        aria-describedby={hinted ? id : undefined}
        placeholder={label}
        spellcheck={false}
        {...input}
        value={text.value}
        onInput={(event) => {
          onType?.();
          text.value = event.currentTarget.value;
        }}
      />
      {hinted && (
        <div id={id} class="filter-hint" aria-live="polite">
          {hint}
        </div>
      )}
    </div>
  );
}

interface FilterBoxProps extends Pick<Props, "label" | "text"> {
  /** From `compileFilter`. */
  valid: boolean;
}

/** A box for a regular expression. */
export function FilterBox({ valid, ...box }: FilterBoxProps) {
  return <SearchBox {...box} aria-invalid={!valid} hint={valid ? null : t.shell.invalidRegex} />;
}
