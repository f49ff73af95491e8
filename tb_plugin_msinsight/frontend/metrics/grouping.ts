/** Sorts cards into groups by the prefixes of their tags. */
import { TAG_KINDS, type TagKind } from "../api/runs";
import { groupBy } from "../lib/group";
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
const LOSS_LEAD = TAG_KINDS.length;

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
  // Sorting each group by itself takes fewer comparisons, and none of them looks anything up.
  const inOrder = (members: readonly CardSpec[]) =>
    members
      .map((card) => ({ card, rank: TAG_KINDS.indexOf(card.kind) - LOSS_LEAD * isLoss(card) }))
      .sort((a, b) => a.rank - b.rank || compareText(a.card.tag, b.card.tag))
      .map(({ card }) => card);
  const byPrefix = groupsOf(cards, (card) => prefixOf(card.tag));
  const isShared = (group: Group) => group.key !== "" && group.cards.length > 1;
  const shared = byPrefix
    .filter(isShared)
    .map((group) => ({ key: group.key, cards: inOrder(group.cards) }))
    .sort((a, b) => compareText(a.key, b.key));
  const loose = inOrder(byPrefix.flatMap((group) => (isShared(group) ? [] : group.cards)));
  const gathered = groupsOf(loose, (card) => (loose.length > GENERAL_LIMIT ? card.kind : GENERAL));
  return [...gathered, ...shared].sort((a, b) => isLoss(b.cards[0]) - isLoss(a.cards[0]));
}

function groupsOf(cards: readonly CardSpec[], keyOf: (card: CardSpec) => string): Group[] {
  return [...groupBy(cards, keyOf)].map(([key, members]) => ({ key, cards: members }));
}
