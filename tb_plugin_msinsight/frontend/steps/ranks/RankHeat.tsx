/** Ranks down and steps across. It asks the server for nothing. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RankGrid } from "../../api/stepSummary";
import { useSize } from "../../hooks";
import { clamp } from "../../lib/clamp";
import { formatMicroseconds } from "../../lib/format";
import { dark } from "../../state/theme";
import { t } from "../../strings";
import { type Cell, type ColorScale, cellAfterKey, Probe } from "../../widgets/heatmap";
import { css, paint, stopsOf } from "../../widgets/heatmap/colors";
import { stepTicks } from "../summary/parts";
import "./ranks.css";

interface Props {
  grid: RankGrid;
  stragglers: readonly number[];
  chosen?: { rank: number; step: number | null };
  onPick?(rank: number, step: number): void;
}

const words = t.stepRanks;
const USUAL_HEIGHT = 360;
const LABEL = { height: 16, width: 110 };
const LARGEST_CELL = { height: 28, width: 160 };

export function RankHeat({ grid, stragglers, chosen, onPick }: Props) {
  const room = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState<Cell | null>(null);
  const size = { rows: grid.ranks.length, columns: grid.first.length };
  const { rows, columns } = size;
  // A rank never gets less than a pixel, or the one slow rank of a thousand could vanish.
  const height = clamp(Math.floor(USUAL_HEIGHT / rows), 1, LARGEST_CELL.height);
  const width = Math.min(LARGEST_CELL.width, useSize(room).width / columns);
  const scale: ColorScale = { kind: "sequential", low: grid.low, high: grid.high };
  const isDark = dark.value;
  useLayoutEffect(() => {
    const cells = { ...size, block_rows: 1, block_columns: 1, high: null, marks: null };
    const pixels = paint({ ...cells, low: grid.values.map(Number) }, scale, isDark);
    grid.values.forEach((value, cell) => {
      if (value === null) pixels[cell * 4 + 3] = 0;
    });
    canvas.current?.getContext("2d")?.putImageData(new ImageData(pixels, columns, rows), 0, 0);
  }, [grid, isDark]);

  const cursor = pointed && pointed.row < rows && pointed.column < columns ? pointed : null;
  const at = cursor ? cursor.row * columns + cursor.column : 0;
  const rank = grid.ranks[cursor?.row ?? 0] ?? 0;
  const value = grid.values[at] ?? null;
  const step = grid.steps?.[at] ?? grid.first[cursor?.column ?? 0] ?? 0;
  const over = ({ row, column }: Cell) => ({
    left: column * width,
    top: row * height,
    width,
    height,
  });
  const chosenCell = {
    row: grid.ranks.indexOf(chosen?.rank ?? -1),
    column: grid.last.findIndex((last) => last >= (chosen?.step ?? Infinity)),
  };
  const named = stragglers.map((each) => grid.ranks.indexOf(each));
  const rowStride = Math.ceil((LABEL.height * (height < LABEL.height ? 1.5 : 1)) / height);
  const labelled = (row: number) =>
    named.includes(row) ||
    (row % rowStride === 0 && named.every((each) => Math.abs(each - row) * height >= LABEL.height));
  const capped = grid.values.some((each) => each !== null && each > grid.high);
  const ramp = `linear-gradient(to right, ${stopsOf(scale, isDark).map(css).join()})`;
  return (
    <div class="rank-heat">
      <div class="heat-map-legend">
        <span>
          {formatMicroseconds(grid.low)}
          <i class="heat-map-ramp" style={{ background: ramp }} />
          {capped ? words.orMore(formatMicroseconds(grid.high)) : formatMicroseconds(grid.high)}
        </span>
        {grid.values.includes(null) && (
          <span>
            <i class="rank-heat-absent" />
            {words.notRecorded}
          </span>
        )}
        {grid.steps && <span>{words.reduced}</span>}
      </div>
      <div ref={room} class="rank-heat-room">
        <div class="rank-heat-absent" style={{ width: width * columns, height: height * rows }}>
          <Probe
            label={words.heat}
            anchor={cursor && [(cursor.column + 0.5) * width, (cursor.row + 0.5) * height]}
            readout={
              <>
                <div class="muted">{`${words.rank(rank)} · ${t.stepSummary.step(step)}`}</div>
                <strong>{value === null ? words.notRecorded : formatMicroseconds(value)}</strong>
              </>
            }
            onPoint={(x, y) =>
              setPointed({
                row: Math.max(0, Math.floor(y / height)),
                column: Math.max(0, Math.floor(x / width)),
              })
            }
            onKey={(event) => {
              const corner = { row: 0, column: 0 };
              const next = cellAfterKey(event, cursor ?? corner, size);
              if (next) setPointed(cursor ? next : corner);
              return next !== null;
            }}
            onLeave={() => setPointed(null)}
            onActivate={() => cursor && value !== null && onPick?.(rank, step)}
          >
            <canvas ref={canvas} width={columns} height={rows} />
            {chosenCell.row >= 0 && chosenCell.column >= 0 && (
              <span class="heat-map-cursor rank-heat-chosen" style={over(chosenCell)} />
            )}
            {cursor && <span class="heat-map-cursor" style={over(cursor)} />}
          </Probe>
          {grid.ranks.map(
            (each, row) =>
              labelled(row) && (
                <span
                  key={each}
                  class={named.includes(row) ? "rank-heat-rank straggler" : "rank-heat-rank"}
                  style={{ top: (row + 0.5) * height }}
                >
                  {words.rank(each)}
                </span>
              ),
          )}
          {stepTicks(grid, Math.max(1, Math.floor((width * columns) / LABEL.width))).map((tick) => (
            <span key={tick.value} class="rank-heat-step" style={{ left: tick.value * width }}>
              {tick.label}
            </span>
          ))}
          <span class="rank-heat-axis">{words.stepAxis}</span>
        </div>
      </div>
    </div>
  );
}
