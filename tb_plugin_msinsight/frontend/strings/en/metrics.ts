import { count } from "./count";

export const metrics = {
  title: "Metrics",
  filterTags: "Filter tags (regex)",
  kind: "Kind",
  kinds: {
    all: "All",
    scalars: "Scalars",
    histograms: "Histograms",
    images: "Images",
    tensors: "Tensors",
    texts: "Text",
  },
  pinned: "Pinned",
  absentPins: (pins: number) => `${count(pins, "pinned card")} not in the selected runs.`,
  unpinAll: "Unpin all",
  general: "General",
  cardCount: (cards: number) => count(cards, "card"),
  pagesOf: (group: string) => `Pages of ${group}`,
  groupPages: "Pages of groups",
  noTags: "The selected runs hold no scalars, histograms, images, tensors or text.",
  noMatchingTags: "No tag matches the filters.",
  settings: "Settings",
  layout: "Layout",
  cardWidth: "Card width",
  pixels: (pixels: number) => `${pixels} px`,
};
