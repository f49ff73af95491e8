// biome-ignore-all lint/a11y/useKeyWithClickEvents: a dialog closes on Escape by itself.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../../strings";
import { Checkbox, IconButton, type IconName } from "../../widgets";

const MARGIN = 8;
const MAX_CHOICES = 200;

interface MenuProps {
  icon: IconName;
  label: string;
  active?: boolean;
  children: ComponentChildren;
}

/** A button that opens a panel beside it. Escape or a click elsewhere closes the panel. */
export function Menu({ icon, label, active, children }: MenuProps) {
  const [open, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    const button = element?.previousElementSibling?.getBoundingClientRect();
    if (!element || !button) return;
    element.showModal();
    const left = Math.min(button.left, innerWidth - element.offsetWidth - MARGIN);
    const fitsBelow = button.bottom + element.offsetHeight + MARGIN < innerHeight;
    const top = fitsBelow ? button.bottom : button.top - element.offsetHeight;
    element.style.left = `${Math.max(MARGIN, left)}px`;
    element.style.top = `${Math.max(MARGIN, top)}px`;
  }, [open]);
  return (
    <>
      <IconButton
        {...{ icon, label }}
        pressed={active}
        expanded={open}
        onClick={() => setOpen(true)}
      />
      {open && (
        <dialog
          ref={dialog}
          class="sweep-menu"
          aria-label={label}
          onClose={() => setOpen(false)}
          onClick={(event) => event.target === event.currentTarget && event.currentTarget.close()}
        >
          <div>{children}</div>
        </dialog>
      )}
    </>
  );
}

export interface Choice {
  key: string;
  label: string;
  remark?: string;
  checked: boolean;
}

interface ChoicesProps {
  title: string;
  choices: readonly Choice[];
  /** Leaves only the choices whose labels hold it. */
  search: string;
  onChange(keys: string[], checked: boolean): void;
}

export function Choices({ title, choices, search, onChange }: ChoicesProps) {
  const s = t.sweepTable.choices;
  const found = choices.filter(({ label }) => label.toLowerCase().includes(search.toLowerCase()));
  const keys = found.map(({ key }) => key);
  return (
    <fieldset class="sweep-choices" aria-label={title}>
      <header>
        <strong>{title}</strong>
        {[true, false].map((checked) => (
          <button
            key={checked}
            type="button"
            class="text-button"
            onClick={() => onChange(keys, checked)}
          >
            {checked ? s.all : s.none}
          </button>
        ))}
      </header>
      {found.slice(0, MAX_CHOICES).map(({ key, label, remark, checked }) => (
        <div key={key}>
          <Checkbox {...{ label, checked }} onChange={(on) => onChange([key], on)} />
          <span class="muted">{remark}</span>
        </div>
      ))}
      {found.length > MAX_CHOICES && <p class="muted">{s.more(found.length - MAX_CHOICES)}</p>}
    </fieldset>
  );
}

export function useSearch(label: string) {
  const [search, setSearch] = useState("");
  const box = (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={search}
      onInput={(event) => setSearch(event.currentTarget.value)}
    />
  );
  return [search, box] as const;
}

/** `list` with `items` in it, or without them. */
export function including(list: readonly string[], items: readonly string[], wanted: boolean) {
  const changed = new Set(items);
  return [...list.filter((item) => !changed.has(item)), ...(wanted ? items : [])];
}
