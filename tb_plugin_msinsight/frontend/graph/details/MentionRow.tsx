import type { Mention } from "../../api/graphInspect";
import { t } from "../../strings";
import { labelText } from "../labels";
import { reveal, selected, showAsStored } from "../state";
import "./facts.css";

/** Shows an item in the picture, switching to the stored drawing if only that has it. */
export function goTo({ id, hidden }: Mention): void {
  if (!hidden) {
    reveal(id);
    return;
  }
  selected.value = id;
  showAsStored(true);
}

interface Props {
  item: Mention;
  /** What stands opposite its label, and below that. */
  figure: string;
  remark: string;
}

/** An item in a list, in two lines. */
export function MentionRow({ item, figure, remark }: Props) {
  const label = labelText(item);
  const place = [t.graph.groups[item.phase], item.scope].filter(Boolean).join("/");
  const about = [item.type, place].filter(Boolean).join(" · ");
  return (
    <span class="mention" title={[label, about, figure].filter(Boolean).join("\n")}>
      <span class="mention-label">{label}</span>
      <span>{figure}</span>
      <small>{about}</small>
      <small>{remark}</small>
    </span>
  );
}
