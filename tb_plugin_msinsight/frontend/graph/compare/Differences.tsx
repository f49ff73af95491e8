import type { Comparison, Difference } from "../../api/graphCompare";
import { t } from "../../strings";
import { reveal } from "../state";

/** In order of precedence. Each stands out on both themes. */
export const COLORS = {
  added: "#2e9e4f",
  changed: "#e08a00",
  removed: "#e5484d",
  follows: "#6f9bd1",
};

export function Differences({ comparison, from }: { comparison: Comparison; from: string }) {
  const { counts, causes, follows } = comparison;
  const total = counts.added + counts.removed + counts.changed;
  return (
    <div class="compare-wide">
      <h3>{t.compare.causes(total, from)}</h3>
      <List differences={causes} total={total} />
      {counts.follows > 0 && (
        <details>
          <summary>{t.compare.follows(counts.follows)}</summary>
          <List differences={follows} total={counts.follows} color={COLORS.follows} />
        </details>
      )}
    </div>
  );
}

function List(props: { differences: Difference[]; total: number; color?: string }) {
  const { differences, total, color } = props;
  return (
    <ul>
      {differences.map((each) => (
        <li key={`${each.a} ${each.b}`} style={{ borderColor: color ?? COLORS[each.status] }}>
          <Entry difference={each} />
        </li>
      ))}
      {total > differences.length && (
        <li class="muted">{t.compare.more(total - differences.length)}</li>
      )}
    </ul>
  );
}

function Entry({ difference }: { difference: Difference }) {
  const { status, name, type, shape, changes } = difference;
  const position = difference.b ?? difference.near;
  return (
    <button
      type="button"
      title={status === "removed" ? t.compare.removedHint : undefined}
      disabled={position === null}
      onClick={() => reveal(`n${position}`)}
    >
      <span>
        <span class="compare-status muted">{t.compare.statuses[status]}</span>{" "}
        <strong>{name}</strong> <span class="muted">{type}</span>
      </span>
      {!changes.length && <span class="muted">{shape}</span>}
      {changes.map(({ kind, key, a, b }) => (
        <span key={`${kind} ${key}`}>
          <span class="muted">{key || t.compare.kinds[kind]}:</span> {a || t.compare.absent} →{" "}
          {b || t.compare.absent}
        </span>
      ))}
    </button>
  );
}
