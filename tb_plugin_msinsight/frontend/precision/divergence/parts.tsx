/** Small things that the verdict, the chart, the tree and the details show alike. */
import { toNumber, type WireNumber } from "../../api/client";
import type { Frame, Status } from "../../api/divergence";
import { formatNumber } from "../../lib/format";
import { t } from "../../strings";

/** The gravest first. */
export const STATUSES: readonly Status[] = [
  "origin",
  "inherited",
  "only_a",
  "only_b",
  "noise",
  "same",
];

export function formatError(error: WireNumber | null): string {
  if (error === null) return "–";
  const value = toNumber(error);
  return Number.isFinite(value) ? formatNumber(value, 2) : t.divergence.unlike;
}

export function errorAgainst(error: WireNumber | null, tolerance: number | null): string {
  if (error !== null && !Number.isFinite(toNumber(error))) return t.divergence.unlikeHint;
  return error === null || !tolerance
    ? formatError(error)
    : t.divergence.against(formatError(error), formatError(tolerance));
}

/** The outline of a status's mark around a point. Shapes differ, so colour is not needed. */
export function markPath(status: Status, x: number, y: number): string {
  if (status === "origin") return `M${x} ${y - 5.5}l5.5 5.5l-5.5 5.5l-5.5 -5.5z`;
  if (status === "only_a") return `M${x - 4} ${y - 3}h8l-4 7z`;
  if (status === "only_b") return `M${x - 4} ${y + 3}h8l-4 -7z`;
  if (status === "noise") return `M${x - 2} ${y - 2}h4v4h-4z`;
  const r = status === "inherited" ? 3 : 2;
  return `M${x - r} ${y}a${r} ${r} 0 0 0 ${2 * r} 0a${r} ${r} 0 0 0 ${-2 * r} 0z`;
}

export function Mark({ status }: { status: Status }) {
  return (
    <svg class={`divergence-mark is-${status}`} width={12} height={12} aria-hidden="true">
      <path d={markPath(status, 6, 6)} />
    </svg>
  );
}

export function StatusLabel({ status, first }: { status: Status; first?: boolean }) {
  return (
    <span class={`divergence-status is-${status}`}>
      <Mark status={status} />
      {first ? <b>{t.divergence.first}</b> : t.divergence.statuses[status]}
    </span>
  );
}

export function SourceLine({ frame }: { frame: Frame }) {
  const place = `${frame.file.split(/[\\/]/).at(-1)}:${frame.line}`;
  return (
    <code title={`${frame.file}:${frame.line} ${frame.function}`}>
      <span class="muted">{place}</span> {frame.text}
    </code>
  );
}
