import { Icon, type IconName } from "./Icon";

interface Props {
  icon: IconName;
  /** The button's tooltip and accessible name. */
  label: string;
  onClick(): void;
  /** For a button that switches something on and off. */
  pressed?: boolean;
  /** For a button that shows and hides something. */
  expanded?: boolean;
  disabled?: boolean;
}

export function IconButton({ icon, label, onClick, pressed, expanded, disabled }: Props) {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      aria-expanded={expanded}
      disabled={disabled}
      onClick={() => onClick()}
    >
      <Icon name={icon} />
    </button>
  );
}
