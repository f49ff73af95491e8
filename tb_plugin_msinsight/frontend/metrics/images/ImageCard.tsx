import { useRef, useState } from "preact/hooks";
import { imageDownloadUrl, imageUrl } from "../../api/media";
import { type Size, useSize } from "../../hooks";
import { downloadUrl } from "../../lib/download";
import { formatInteger } from "../../lib/format";
import { t } from "../../strings";
import { IconButton, Notice } from "../../widgets";
import { useLastSeen } from "../media/OnScreen";
import { type CardProps, MediaCard, ReplacedBadge, RunPanel, Waiting } from "../media/panels";
import { atLastStep, type RecordRef, useTimeline } from "../media/timeline";
import { actualSize, brightness, contrast, ImageSettings } from "./settings";

/** A script that passes no step logs all its images at one. */
const IMAGES_AT_ONCE = 16;

export function ImageCard({ tag, runs }: CardProps) {
  return (
    <MediaCard kind="images" tag={tag} wide={runs.length > 1}>
      <Images tag={tag} runs={runs} />
    </MediaCard>
  );
}

function Images({ tag, runs }: CardProps) {
  const { step, error, slider, upToStep } = useTimeline("images", tag, runs);
  if (step === null || error) return <Waiting error={error} />;
  return (
    <>
      {slider}
      <div class="run-panels">
        {runs.map(({ name }) => {
          const listed = upToStep(name);
          const records = atLastStep(listed ?? []);
          return (
            <RunPanel key={name} run={name} stamp={records[0]}>
              {records.length > 0 ? (
                <Gallery run={name} tag={tag} records={records} />
              ) : (
                <Notice>
                  {listed ? t.media.nothingYet(formatInteger(step)) : t.shell.loading}
                </Notice>
              )}
            </RunPanel>
          );
        })}
      </div>
      <div class="media-row image-controls">
        <ImageSettings />
      </div>
    </>
  );
}

function Gallery({ run, tag, ...props }: { run: string; tag: string; records: RecordRef[] }) {
  const records = useLastSeen(props.records);
  const [limit, setLimit] = useState(IMAGES_AT_ONCE);
  return (
    <div class={actualSize.value ? "gallery gallery-actual" : "gallery"}>
      {records.slice(0, limit).map((record, place) => (
        // Keyed by place, an image stays up until the next step's has loaded.
        <Picture key={place} run={run} tag={tag} record={record} />
      ))}
      {records.length > limit && (
        <button type="button" class="text-button" onClick={() => setLimit(limit * 2)}>
          {t.media.images.more(formatInteger(records.length - limit))}
        </button>
      )}
    </div>
  );
}

function Picture({ run, tag, record }: { run: string; tag: string; record: RecordRef }) {
  const words = t.media.images;
  const address = { run, tag, index: record.index };
  const url = imageUrl(address, record.wallTime);
  const [failedUrl, setFailedUrl] = useState("");
  const frame = useRef<HTMLElement>(null);
  const room = useSize(frame);
  const [own, setOwn] = useState<Size | null>(null);
  const enlarged = !own || (own.width <= room.width && own.height <= room.height);
  const failed = failedUrl === url;
  return (
    <figure ref={frame} class="picture">
      {failed ? (
        <Notice error>{words.undecodable}</Notice>
      ) : (
        <img
          src={url}
          alt={words.alt(tag, formatInteger(record.step))}
          class={enlarged ? "crisp" : undefined}
          style={{ filter: `brightness(${brightness.value}) contrast(${contrast.value})` }}
          onLoad={({ currentTarget: image }) =>
            setOwn({ width: image.naturalWidth, height: image.naturalHeight })
          }
          onError={() => setFailedUrl(url)}
        />
      )}
      <figcaption class="muted">
        {record.replaced && <ReplacedBadge />}
        {!failed && own && words.size(own.width, own.height)}
        <IconButton
          icon="download"
          label={words.download}
          onClick={() => downloadUrl(imageDownloadUrl(address))}
        />
      </figcaption>
    </figure>
  );
}
