import { runColor } from "../state/colors";

/** A run's name after its colour. A name that does not fit loses its beginning. */
export function RunLabel({ name }: { name: string }) {
  return (
    <span class="run-label" title={name}>
      <span class="swatch" style={{ background: runColor(name) }} />
      <span class="run-name">
        <bdi>{name}</bdi>
      </span>
    </span>
  );
}
