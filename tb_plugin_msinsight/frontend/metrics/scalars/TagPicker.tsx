import { computed, useSignal } from "@preact/signals";
import { useState } from "preact/hooks";
import { compileFilter } from "../../lib/filter";
import { selectedRuns } from "../../state/runs";
import { t } from "../../strings";
import { FilterBox, IconButton, Select } from "../../widgets";

const allTags = computed(() => [...new Set(selectedRuns.value.flatMap((r) => r.scalars))].sort());

/** A browser takes seconds over a list of thousands; beyond this many, a filter narrows it. */
const MOST_OPTIONS = 300;

interface Props {
  tags: readonly string[];
  removable: boolean;
  onChange(tags: readonly string[]): void;
}

/** Choosing and adding are two acts, because arrow keys change a closed list's choice at once. */
export function TagPicker({ tags, removable, onChange }: Props) {
  const [choice, setChoice] = useState("");
  const text = useSignal("");
  const filter = compileFilter(text.value);
  const matching = allTags.value.filter((tag) => !tags.includes(tag) && filter.test(tag));
  const others = matching.slice(0, MOST_OPTIONS);
  const chosen = others.find((tag) => `=${tag}` === choice);
  const options = [
    { value: "", label: t.scalars.chooseTag },
    ...others.map((tag) => ({ value: `=${tag}`, label: tag })),
  ];
  return (
    <div class="scalar-tags">
      {(allTags.value.length > MOST_OPTIONS || text.value !== "") && (
        <FilterBox label={t.scalars.narrowTags} text={text} valid={filter.valid} />
      )}
      <Select
        label={t.scalars.chooseTag}
        hideLabel
        value={chosen === undefined ? "" : choice}
        options={options}
        onChange={setChoice}
      />
      {matching.length > others.length && (
        <span class="muted">{t.scalars.more(matching.length - others.length)}</span>
      )}
      <IconButton
        icon="add"
        label={t.scalars.addTag}
        disabled={chosen === undefined}
        onClick={() => chosen !== undefined && onChange([...tags, chosen])}
      />
      {removable &&
        tags.map((tag) => (
          <span key={tag} class="badge">
            <bdi>{tag}</bdi>
            <IconButton
              icon="close"
              label={t.scalars.removeTag(tag)}
              onClick={() => onChange(tags.filter((other) => other !== tag))}
            />
          </span>
        ))}
    </div>
  );
}
