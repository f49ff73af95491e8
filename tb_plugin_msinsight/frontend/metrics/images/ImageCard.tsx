import { useState } from "preact/hooks";
import { imageDownloadUrl, imageUrl } from "../../api/media";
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
          const records = atLastStep(upToStep(name) ?? []);
          return (
            <RunPanel key={name} run={name} stamp={records[0]}>
              {records.length > 0 ? (
                <Gallery run={name} tag={tag} records={records} />
              ) : (
                <Notice>{t.media.nothingYet(formatInteger(step))}</Notice>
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
  const [loaded, setLoaded] = useState({ size: "", enlarged: true });
  const onLoad = ({ naturalWidth, naturalHeight, width, height }: HTMLImageElement) =>
    setLoaded({
      size: words.size(naturalWidth, naturalHeight),
      enlarged: naturalWidth <= width && naturalHeight <= height,
    });
  const failed = failedUrl === url;
  return (
    <figure class="picture">
      {failed ? (
        <Notice error>{words.undecodable}</Notice>
      ) : (
        <img
          src={url}
          alt={words.alt(tag, formatInteger(record.step))}
          class={loaded.enlarged ? "crisp" : undefined}
          style={{ filter: `brightness(${brightness.value}) contrast(${contrast.value})` }}
          onLoad={(event) => onLoad(event.currentTarget)}
          onError={() => setFailedUrl(url)}
        />
      )}
      <figcaption class="muted">
        {record.replaced && <ReplacedBadge />}
        {!failed && loaded.size}
        <IconButton
          icon="download"
          label={words.download}
          onClick={() => downloadUrl(imageDownloadUrl(address))}
        />
      </figcaption>
    </figure>
  );
}
