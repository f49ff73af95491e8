/** What the table and the flame graph share, so that a search carries over. */
import type { Coverage, Side } from "../../api/stepOperators";
import { enumCodec, stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { FilterBox, Segmented } from "../../widgets";
import "./operators.css";

export const side = urlSignal<Side>("opSide", "device", enumCodec(["device", "host"]));
export const search = urlSignal("opSearch", "", stringCodec);

export function Controls({ coverage }: { coverage: Coverage }) {
  return (
    <>
      <Segmented
        label={t.stepOperators.side}
        hideLabel
        value={coverage.side}
        options={coverage.sides.map((value) => ({ value, label: t.stepOperators.sides[value] }))}
        onChange={(value) => {
          side.value = value;
        }}
      />
      <FilterBox label={t.stepOperators.search} text={search} valid />
    </>
  );
}

export function Notes({ notes }: { notes: readonly (string | false | undefined)[] }) {
  const text = notes.filter(Boolean).join(" ");
  return text ? <p class="operators-note muted">{text}</p> : null;
}
