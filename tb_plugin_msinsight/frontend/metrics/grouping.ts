/** Sorts cards into groups by the prefixes of their tags. */
import { TAG_KINDS, type TagKind } from "../api/runs";
import { compareText } from "../lib/sort";

export interface CardSpec {
  id: string;
  kind: TagKind;
  tag: string;
}

export interface Group {
  /** Its name in the URL: `prefix/`, or for cards that share no prefix, "general" or a kind. */
  key: string;
  cards: readonly CardSpec[];
}

export const GENERAL = "general";
/** More cards than this that share no prefix are split by kind. */
const GENERAL_LIMIT = 24;

export const cardId = (kind: TagKind, tag: string) => `${kind}:${tag}`;

/** Undefined for the id of a card that is not one tag's. */
export function parseCardId(id: string): CardSpec | undefined {
  const kind = TAG_KINDS.find((candidate) => id.startsWith(`${candidate}:`));
  return kind && { id, kind, tag: id.slice(kind.length + 1) };
}

/** `train/` of `train/loss`. MindSpore's ending `/auto` does not make what precedes it a prefix. */
function prefixOf(tag: string): string {
  return /^\/*[^/]+\//.exec(tag.replace(/\/auto$/, ""))?.[0] ?? "";
}

/**
 * Cards that share a prefix form a group, and the others are gathered, so that no card sits alone
 * in a row. Losses come first, in their group and with it; then kinds and names decide.
 */
export function groupCards(cards: readonly CardSpec[], lossIds: ReadonlySet<string>): Group[] {
  const isLoss = (card: CardSpec | undefined) => Number(lossIds.has(card?.id ?? ""));
  const sorted = cards.toSorted(
    (a, b) =>
      isLoss(b) - isLoss(a) ||
      TAG_KINDS.indexOf(a.kind) - TAG_KINDS.indexOf(b.kind) ||
      compareText(a.tag, b.tag),
  );
  const shared = groupBy(sorted, (card) => prefixOf(card.tag))
    .filter((group) => group.key !== "" && group.cards.length > 1)
    .sort((a, b) => compareText(a.key, b.key));
  const prefixes = new Set(shared.map((group) => group.key));
  const loose = sorted.filter((card) => !prefixes.has(prefixOf(card.tag)));
  const gathered = groupBy(loose, (card) => (loose.length > GENERAL_LIMIT ? card.kind : GENERAL));
  return [...gathered, ...shared].sort((a, b) => isLoss(b.cards[0]) - isLoss(a.cards[0]));
}

function groupBy(cards: readonly CardSpec[], keyOf: (card: CardSpec) => string): Group[] {
  const groups = new Map<string, CardSpec[]>();
  for (const card of cards) {
    const key = keyOf(card);
    if (!groups.get(key)?.push(card)) groups.set(key, [card]);
  }
  return [...groups].map(([key, members]) => ({ key, cards: members }));
}
