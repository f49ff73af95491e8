/** The cards that the selected runs give, grouped and filtered. */
import { computed } from "@preact/signals";
import { type RunInfo, TAG_KINDS } from "../api/runs";
import { compileFilter } from "../lib/filter";
import { selectedRuns } from "../state/runs";
import { stableList } from "../state/stable";
import { enumCodec, stringCodec, urlSignal } from "../state/url";
import { cardId, groupCards, parseCardId } from "./grouping";

export const tagFilterText = urlSignal("tags", "", stringCodec);
export const kindFilter = urlSignal("kind", "all", enumCodec(["all", ...TAG_KINDS]));
export const tagFilter = computed(() => compileFilter(tagFilterText.value));

/** A run's lists stay the same objects while it only gains points. */
const tagLists = stableList(() =>
  selectedRuns.value.flatMap((run) => TAG_KINDS.map((kind) => run[kind])),
);

/** For each card's id, the places in `selectedRuns` of those that hold its tag. */
export const cardPlaces = computed(() => {
  const found = new Map<string, number[]>();
  tagLists.value.forEach((tags, index) => {
    const place = Math.floor(index / TAG_KINDS.length);
    const kind = TAG_KINDS[index % TAG_KINDS.length] ?? "scalars";
    for (const tag of tags) {
      const id = cardId(kind, tag);
      if (!found.get(id)?.push(place)) found.set(id, [place]);
    }
  });
  return found;
});

export function holdersOf(id: string): RunInfo[] {
  const runs = selectedRuns.value;
  return cardPlaces.value.get(id)?.flatMap((place) => runs[place] ?? []) ?? [];
}

export const presentKinds = stableList(() =>
  TAG_KINDS.filter((kind) => selectedRuns.value.some((run) => run[kind].length > 0)),
);

// These change with the tags alone, so new points never cause thousands of tags to be sorted.
const ids = stableList(() => [...cardPlaces.value.keys()]);
const lossIds = stableList(() =>
  selectedRuns.value.flatMap(({ loss_tag }) => (loss_tag ? [cardId("scalars", loss_tag)] : [])),
);

const allGroups = computed(() =>
  groupCards(
    ids.value.flatMap((id) => parseCardId(id) ?? []),
    new Set(lossIds.value),
  ),
);

/** Filtered after grouping, so that a card stays in its group while the user types. */
export const groups = computed(() => {
  const [kind, filter] = [kindFilter.value, tagFilter.value];
  return allGroups.value
    .map(({ key, cards }) => ({
      key,
      cards: cards.filter(
        (card) => (kind === "all" || card.kind === kind) && filter.test(card.tag),
      ),
    }))
    .filter((group) => group.cards.length > 0);
});
