import type { RankRow, Ranks } from "../../api/stepSummary";
import { formatInteger, formatMicroseconds } from "../../lib/format";
import { t } from "../../strings";
import type { Column } from "../../widgets";
import { Meter } from "../summary/parts";
import { numberColumn, SortedTable, textColumn } from "../summary/SortedTable";
import "./ranks.css";

interface Props extends Pick<Ranks, "ranks" | "measures"> {
  label: string;
  chosen?: number;
  onChoose?(rank: number): void;
}

const words = t.stepRanks;
const ROWS_IN_VIEW = 8;
const stragglerFirst = (ranks: readonly RankRow[]) =>
  ranks.toSorted((a, b) => Number(b.straggler) - Number(a.straggler));
const inCollectives = ({ times }: RankRow) => (times.wait_us ?? 0) + (times.transfer_us ?? 0);

export function RankTable({ label, ranks, measures, chosen, onChoose }: Props) {
  const longest = Math.max(...ranks.map(inCollectives));
  const columns: (Column<RankRow> | false)[] = [
    {
      key: "rank",
      title: words.rankColumn,
      width: ranks.some((row) => row.straggler) ? "minmax(130px, 1fr)" : "minmax(76px, 1fr)",
      render: (row) => (
        <>
          {row.rank} {row.straggler && <span class="badge time-flag">{words.straggler}</span>}
        </>
      ),
      sortValue: (row) => row.rank,
    },
    ranks.some((row) => row.stage !== null) &&
      numberColumn(words.stage, (row) => row.stage, String),
    longest > 0 && {
      key: "collectives",
      title: measures.includes("transfer_us") ? words.waitAgainstTransfer : words.waiting,
      width: "minmax(176px, 4fr)",
      render: ({ times: { wait_us = 0, transfer_us = 0 } }) => (
        <Meter shares={{ wait_us: wait_us / longest, transfer_us: transfer_us / longest }} />
      ),
      sortValue: inCollectives,
    },
    ...measures.map((key) =>
      numberColumn<RankRow>(
        t.stepSummary.measures[key],
        (row) => row.times[key] ?? null,
        formatMicroseconds,
      ),
    ),
    numberColumn(words.steps, (row) => row.steps, formatInteger),
    ranks.some((row) => row.worker) && textColumn(words.worker, (row) => row.worker, 2),
  ];
  return (
    <div class="rank-table">
      <SortedTable
        {...{ label, columns }}
        rows={ranks.length > ROWS_IN_VIEW ? stragglerFirst(ranks) : ranks}
        isSelected={(row) => row.rank === chosen}
        onActivate={onChoose && ((row) => onChoose(row.rank))}
      />
    </div>
  );
}
