import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useModal } from "../hooks/useModal";
import {
  enterFullScreen,
  fullScreenCopy,
  fullScreenId,
  leaveFullScreen,
  pins,
  togglePin,
} from "../state/cards";
import { t } from "../strings";
import { IconButton } from "./IconButton";
import "./card.css";

interface Props {
  /** `${kind}:${tag}`, with a TagKind ("scalars", "texts"). Pins and full screen key on it. */
  id: string;
  title: string;
  /** A few quiet words after the title. */
  subtitle?: ComponentChildren;
  /** IconButtons, shown before the card's own. */
  actions?: ComponentChildren;
  /** Takes a whole row of the grid, or half of a long one. */
  wide?: boolean;
  pinnable?: boolean;
  /** Laid out as a flex column of a definite height: let the part that should grow be `flex: 1`. */
  children: ComponentChildren;
}

export function Card({ id, title, subtitle, actions, wide, pinnable = true, children }: Props) {
  const element = useRef<HTMLElement>(null);
  const copy = useId();
  const wanted = fullScreenId.value === id;
  const full = wanted && fullScreenCopy.value?.copy === copy;
  const pinned = pins.value.includes(id);

  useLayoutEffect(() => {
    if (wanted && fullScreenCopy.peek()?.id !== id) enterFullScreen(id, copy, false);
  });
  useLayoutEffect(
    () => () => {
      if (fullScreenCopy.peek()?.copy === copy) fullScreenCopy.value = null;
    },
    [copy],
  );
  useModal(element, full, leaveFullScreen);

  return (
    <section
      ref={element}
      class={`card${wide ? " card-wide" : ""}${full ? " card-full" : ""}`}
      data-card={id}
      aria-label={title}
      {...(full ? { role: "dialog", "aria-modal": true, tabIndex: -1 } : {})}
    >
      <header class="card-header">
        <h3 class="card-title" title={title}>
          <bdi>{title}</bdi>
        </h3>
        <span class="card-subtitle">{subtitle}</span>
        <div class="card-actions">
          {actions}
          {pinnable && (
            <IconButton
              icon="pin"
              label={pinned ? t.shell.unpin : t.shell.pin}
              pressed={pinned}
              onClick={() => togglePin(id)}
            />
          )}
          <IconButton
            icon={full ? "exitFullScreen" : "fullScreen"}
            label={full ? t.shell.exitFullScreen : t.shell.fullScreen}
            onClick={() => (full ? leaveFullScreen() : enterFullScreen(id, copy, true))}
          />
        </div>
      </header>
      <div class="card-body">{children}</div>
    </section>
  );
}
