import { toNumber, type WireNumber } from "../../api/client";
import type { Histogram, Histograms } from "../../api/media";
import { formatInteger, formatNumber, formatTime } from "../../lib/format";
import { t } from "../../strings";
import { ReplacedBadge } from "../media/panels";
import { mode } from "./settings";

type Row = [label: string, value: string | null];

const number = (value: WireNumber | null | undefined) =>
  value === null || value === undefined ? null : formatNumber(toNumber(value), 4);
const ifAny = (count: number) => (count > 0 ? formatInteger(count) : null);

export function Readout(props: { data: Histograms; histogram: Histogram; bucket: number }) {
  const { data, histogram, bucket } = props;
  const words = t.media.histograms;
  const [left = "", right = ""] = data.edges.slice(bucket).map((edge) => formatNumber(edge, 4));
  const percentiles = data.percents
    .map((percent, at): Row => [words.percent(percent), number(histogram.percentiles?.[at])])
    .slice(1, -1);
  const inBucket: Row[] = [
    [words.bucket, t.media.range(left, right)],
    [words.count, formatNumber(Math.round((histogram.counts[bucket] ?? 0) * 10) / 10, 7)],
  ];
  const rows: Row[] = [
    ...(mode.value === "bands" ? percentiles.reverse() : inBucket),
    [t.media.min, number(histogram.min)],
    [t.media.max, number(histogram.max)],
    [t.media.mean, number(histogram.mean)],
    [words.values, formatInteger(histogram.count)],
    [words.outside, ifAny(histogram.below + histogram.above)],
    [t.shell.nan, ifAny(histogram.nan)],
    [t.media.plusInfinity, ifAny(histogram.pos_inf)],
    [t.shell.minusInfinity, ifAny(histogram.neg_inf)],
  ];
  return (
    <>
      <strong>{t.media.atStep(formatInteger(histogram.step))}</strong>{" "}
      <span class="muted">{formatTime(toNumber(histogram.wall_time))}</span>{" "}
      {histogram.replaced && <ReplacedBadge />}
      <dl class="histogram-readout">
        {rows
          .filter(([, value]) => value !== null)
          .map(([label, value]) => (
            <div key={label}>
              <dt class="muted">{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </>
  );
}
