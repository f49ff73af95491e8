import { computed } from "@preact/signals";
import { useState } from "preact/hooks";
import { selectedRuns } from "../../state/runs";
import { t } from "../../strings";
import { IconButton, Select } from "../../widgets";

const allTags = computed(() => [...new Set(selectedRuns.value.flatMap((r) => r.scalars))].sort());

interface Props {
  tags: readonly string[];
  removable: boolean;
  onChange(tags: readonly string[]): void;
}

/** Choosing and adding are two acts, because arrow keys change a closed list's choice at once. */
export function TagPicker({ tags, removable, onChange }: Props) {
  const [choice, setChoice] = useState("");
  const others = allTags.value.filter((tag) => !tags.includes(tag));
  const chosen = others.find((tag) => `=${tag}` === choice);
  const options = [
    { value: "", label: t.scalars.chooseTag },
    ...others.map((tag) => ({ value: `=${tag}`, label: tag })),
  ];
  return (
    <div class="scalar-tags">
      <Select
        label={t.scalars.chooseTag}
        hideLabel
        value={chosen === undefined ? "" : choice}
        options={options}
        onChange={setChoice}
      />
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
