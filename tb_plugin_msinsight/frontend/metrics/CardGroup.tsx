import { batch } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { listCodec, numberCodec, urlSignal } from "../state/url";
import { t } from "../strings";
import { Icon, Pager, pageOf } from "../widgets";
import { CardSlot } from "./CardSlot";
import type { Group } from "./grouping";

const PAGE_SIZE = 24;

const opened = urlSignal("open", [], listCodec);
const closed = urlSignal("closed", [], listCodec);

interface Props {
  group: Group;
  title: string;
  /** Whether it is open until the user says otherwise. */
  startsOpen: boolean;
  /** More for the header. */
  children?: ComponentChildren;
}

export function CardGroup({ group: { key, cards }, title, startsOpen, children }: Props) {
  const open = opened.value.includes(key) || (startsOpen && !closed.value.includes(key));
  const page = pageOf(cards, PAGE_SIZE, urlSignal(`page.${key}`, 1, numberCodec(1)));
  const toggle = () =>
    batch(() => {
      for (const list of [opened, closed]) list.value = list.value.filter((other) => other !== key);
      const exceptions = open ? closed : opened;
      if (open === startsOpen) exceptions.value = [...exceptions.value, key];
    });
  return (
    <section class="card-group" aria-label={title}>
      <header>
        <h2>
          <button type="button" aria-expanded={open} onClick={toggle}>
            <Icon name={open ? "chevronDown" : "chevronRight"} />
            <span class="card-group-title">{title}</span>
            <span class="badge">{t.metrics.cardCount(cards.length)}</span>
          </button>
        </h2>
        {children}
        {open && <Pager label={t.metrics.pagesOf(title)} page={page} />}
      </header>
      {open && cards.length > 0 && (
        <div class="card-grid">
          {page.items.map((card) => (
            <CardSlot key={card.id} card={card} />
          ))}
        </div>
      )}
    </section>
  );
}
