import { batch } from "@preact/signals";
import { kindFilter, tagFilterText } from "../../metrics/catalogue";
import { activeTab } from "../../state/navigation";
import { t } from "../../strings";

const literal = (tag: string) => tag.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");

/** Leads to a parameter's histograms in Metrics, if it has any. */
export function HistogramLink({ name, tags }: { name: string; tags: readonly string[] }) {
  if (tags.length === 0) return null;
  const show = () =>
    batch(() => {
      tagFilterText.value = `^(${tags.map(literal).join("|")})$`;
      kindFilter.value = "histograms";
      activeTab.value = "metrics";
    });
  return (
    <button
      type="button"
      class="text-button details-histograms"
      aria-label={t.inspect.histogramsOf(name)}
      title={tags.join("\n")}
      onClick={show}
    >
      {t.inspect.histograms} →
    </button>
  );
}
