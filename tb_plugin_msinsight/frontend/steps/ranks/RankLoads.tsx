import { getLoad, type Link, type RankLoad } from "../../api/stepLoad";
import { useRequest } from "../../hooks";
import { formatBytes, formatMemory, formatMicroseconds, formatNumber } from "../../lib/format";
import { t } from "../../strings";
import { Notice } from "../../widgets";
import { chosenRank, type StepsProps } from "../state";
import { Section } from "../summary/parts";
import { numberColumn, SortedTable, textColumn } from "../summary/SortedTable";

const words = t.stepLoad;
const giga = (value: number) => formatNumber(value / 1e9, 4);
const percent = (share: number) => `${formatNumber(share * 100, 3)}%`;

const FIGURES: [string, (row: RankLoad) => number | null, (value: number) => string][] = [
  [words.allocated, (row) => row.allocated, formatMemory],
  [words.reserved, (row) => row.reserved, formatMemory],
  [words.flops, (row) => row.flops?.count ?? null, giga],
  [words.speed, (row) => row.flops?.per_second ?? null, giga],
  [words.utilization, (row) => row.flops?.utilization ?? null, percent],
];

const bandwidth = ({ bytes, time_us }: Link) => (time_us ? (bytes / time_us) * 1e6 : null);

export function RankLoads({ query, job }: Pick<StepsProps, "query" | "job">) {
  const { data, error } = useRequest(
    (signal) => getLoad(query.job, query.rank, signal),
    [query.job, query.rank, job.version],
  );
  if (error) return <Notice error>{error}</Notice>;
  if (!data) return null;
  const { ranks, links } = data;
  const known = FIGURES.filter(([, value]) => ranks.some((row) => value(row) !== null));
  const grouped = new Set(links.map((link) => link.group)).size > 1;
  return (
    <>
      {ranks.length > 0 && (
        <Section title={words.title}>
          <div class="rank-table">
            <SortedTable
              label={words.title}
              rows={ranks}
              columns={[
                numberColumn<RankLoad>(words.rank, (row) => row.rank, String),
                ...known.map((figure) => numberColumn(...figure)),
              ]}
              isSelected={(row) => row.rank === query.rank}
              onActivate={(row) => {
                chosenRank.value = row.rank;
              }}
            />
          </div>
        </Section>
      )}
      {links.length > 0 && (
        <Section title={words.links(query.rank)}>
          <SortedTable<Link>
            label={words.links(query.rank)}
            rows={links}
            columns={[
              textColumn(words.link, (link) => `${link.source} → ${link.target}`),
              grouped && textColumn(words.group, (link) => link.group, 2),
              textColumn(words.transport, (link) => link.transport),
              numberColumn(words.traffic, (link) => link.bytes, formatBytes),
              numberColumn(words.time, (link) => link.time_us, formatMicroseconds),
              numberColumn(words.bandwidth, bandwidth, giga),
            ]}
          />
          <p class="time-hint">{words.linksHint}</p>
        </Section>
      )}
    </>
  );
}
