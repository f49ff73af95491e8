import type { Label } from "../../api/graph";
import { t } from "../../strings";
import { labelText } from "../labels";
import { reveal } from "../state";

/** A longer path shows its first step and its last ones. */
const MOST_STEPS = 6;

/** The way to the selection, without the root. */
export function Breadcrumbs({ path }: { path: Label[] }) {
  const cut = path.length > MOST_STEPS;
  const steps = cut ? [...path.slice(0, 1), ...path.slice(1 - MOST_STEPS)] : path;
  return (
    <nav class="picture-breadcrumbs" aria-label={t.picture.breadcrumbs} aria-live="polite">
      {steps.length === 0 && <span class="muted">{t.picture.hint}</span>}
      {steps.map((step, index) => (
        <>
          {index > 0 && <i aria-hidden="true">{cut && index === 1 ? "› … ›" : "›"}</i>}
          <button
            key={step.id}
            type="button"
            title={labelText(step)}
            onClick={() => reveal(step.id)}
          >
            {labelText(step)}
          </button>
        </>
      ))}
    </nav>
  );
}
