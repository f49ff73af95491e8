import { useEffect, useState } from "preact/hooks";
import { t } from "../../strings";

interface Props {
  value: string;
  /** The slice on show, which is the default one while `value` is empty or invalid. */
  shown: string;
  invalid: boolean;
  onChange(text: string): void;
}

export function SliceBox(props: Props) {
  const [draft, setDraft] = useState(props.value);
  useEffect(() => setDraft(props.value), [props.value]);
  return (
    <input
      class="tensor-slice"
      aria-label={t.media.tensors.slice}
      title={t.media.tensors.sliceHint}
      aria-invalid={props.invalid}
      placeholder={props.shown}
      spellcheck={false}
      value={draft}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onChange={(event) => props.onChange(event.currentTarget.value.trim())}
    />
  );
}
