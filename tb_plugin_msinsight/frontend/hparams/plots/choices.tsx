/** What the plots offer to choose among. */

import { computed, type Signal } from "@preact/signals";
import { Select } from "../../widgets";
import type { Column } from "../columns";
import { varyingParameters } from "../selection";

/** The parameters that differ between runs, seeds last. */
export const varying = computed(() =>
  varyingParameters.value.toSorted((a, b) => Number(a.seed) - Number(b.seed)),
);

interface Props {
  label: string;
  choice: Signal<string>;
  shown: Column | undefined;
  among: readonly Column[];
  /** The name of the option of choosing no column. */
  none?: string;
}

export function ColumnSelect({ label, choice, shown, among, none }: Props) {
  const options = among.map(({ key, name }) => ({ value: key, label: name }));
  return (
    <Select
      label={label}
      value={shown?.key ?? ""}
      options={none ? [{ value: "", label: none }, ...options] : options}
      onChange={(key) => {
        choice.value = key;
      }}
    />
  );
}
