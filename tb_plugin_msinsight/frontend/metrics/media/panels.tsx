/** The frame that the cards of histograms, images, tensors and text share. */
import type { ComponentChildren } from "preact";
import type { MediaKind } from "../../api/media";
import type { RunInfo } from "../../api/runs";
import { formatInteger, formatTime } from "../../lib/format";
import { t } from "../../strings";
import { Card, Notice, RunLabel } from "../../widgets";
import { OnScreen } from "./OnScreen";
import type { RecordRef } from "./timeline";
import "./media.css";

export interface CardProps {
  tag: string;
  /** The selected runs that hold the tag. */
  runs: RunInfo[];
}

interface MediaCardProps {
  kind: MediaKind;
  tag: string;
  wide: boolean;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function MediaCard({ kind, tag, wide, actions, children }: MediaCardProps) {
  return (
    <Card id={`${kind}:${tag}`} title={tag} wide={wide} actions={actions}>
      <OnScreen class={`media media-${kind}`}>{children}</OnScreen>
    </Card>
  );
}

/** One run's place among those that lie side by side in a `.run-panels`. */
export function RunPanel(props: { run: string; stamp?: RecordRef; children: ComponentChildren }) {
  return (
    <OnScreen class="run-panel" run={props.run}>
      <div class="media-row">
        <RunLabel name={props.run} />
        {props.stamp && <StepStamp record={props.stamp} />}
      </div>
      {props.children}
    </OnScreen>
  );
}

function StepStamp({ record }: { record: RecordRef }) {
  return (
    <span class="step-stamp" title={formatTime(record.wallTime)}>
      {t.media.atStep(formatInteger(record.step))}
    </span>
  );
}

export const ReplacedBadge = () => <span class="badge">{t.media.replaced}</span>;

/** Stands in for data that has not come, or never will. */
export function Waiting({ error }: { error: string | undefined }) {
  return <Notice error={error !== undefined}>{error ?? t.shell.loading}</Notice>;
}
