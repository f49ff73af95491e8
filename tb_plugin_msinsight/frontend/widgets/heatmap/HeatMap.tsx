import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type HeatGrid, MARK } from "../../api/tensors";
import { type Size, useSize } from "../../hooks";
import { clamp } from "../../lib/clamp";
import { formatInteger, formatNumber } from "../../lib/format";
import { dark } from "../../state/theme";
import { t } from "../../strings";
import { type Cell, cellAfterKey } from "./cells";
import { type ColorScale, css, MARK_COLORS, paint, stopsOf } from "./colors";
import { Probe } from "./Probe";

interface Props {
  grid: HeatGrid;
  /** Null where no value is finite. */
  scale: ColorScale | null;
  label: string;
  /** Names the block between two corners, which may overhang the last row and column. */
  nameBlock(first: Cell, last: Cell): string;
  /** Gets the first value of the block that was clicked. */
  onPick?(first: Cell): void;
}

const LARGEST_CELL = 72;
/** A few non-finite cells are ringed, as one small cell is easily missed. */
const MOST_RINGS = 40;
const NO_SCALE: ColorScale = { kind: "sequential", low: 0, high: 0 };

export function HeatMap({ grid, scale, label, nameBlock, onPick }: Props) {
  const room = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = fit(grid, useSize(room));
  const [pointed, setPointed] = useState<Cell | null>(null);
  const isDark = dark.value;
  useLayoutEffect(() => {
    const image = new ImageData(paint(grid, scale ?? NO_SCALE, isDark), grid.columns, grid.rows);
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [grid, scale?.kind, scale?.low, scale?.high, isDark]);
  const marked = useMemo(() => grid.marks?.flatMap((m, at) => (m ? [at] : [])) ?? [], [grid]);

  const [cellWidth, cellHeight] = [width / grid.columns, height / grid.rows];
  const cursor = pointed && inside(pointed, grid);
  const over = ({ row, column }: Cell) => ({
    left: column * cellWidth,
    top: row * cellHeight,
    width: cellWidth,
    height: cellHeight,
  });
  const firstOf = ({ row, column }: Cell, beyond = 0) => ({
    row: (row + beyond) * grid.block_rows - beyond,
    column: (column + beyond) * grid.block_columns - beyond,
  });
  const onKey = (event: KeyboardEvent) => {
    const corner = { row: 0, column: 0 };
    const next = cellAfterKey(event, cursor ?? corner, grid);
    if (next) setPointed(cursor ? next : corner);
    return next !== null;
  };
  return (
    <div class="heat-map">
      <div ref={room} class="heat-map-room">
        <div class="heat-map-picture" style={{ width, height }}>
          <Probe
            label={label}
            anchor={cursor && [(cursor.column + 1) * cellWidth, (cursor.row + 0.5) * cellHeight]}
            readout={
              cursor && (
                <>
                  <div class="muted">{nameBlock(firstOf(cursor), firstOf(cursor, 1))}</div>
                  <strong>{describeCell(grid, cursor.row * grid.columns + cursor.column)}</strong>
                </>
              )
            }
            onPoint={(x, y) =>
              setPointed({ row: Math.floor(y / cellHeight), column: Math.floor(x / cellWidth) })
            }
            onKey={onKey}
            onLeave={() => setPointed(null)}
            onActivate={() => cursor && onPick?.(firstOf(cursor))}
          >
            <canvas ref={canvas} width={grid.columns} height={grid.rows} />
            {marked.length <= MOST_RINGS &&
              marked.map((at) => (
                <span
                  key={at}
                  class="heat-map-ring"
                  style={over({ row: Math.floor(at / grid.columns), column: at % grid.columns })}
                />
              ))}
            {cursor && <span class="heat-map-cursor" style={over(cursor)} />}
          </Probe>
        </div>
      </div>
      <Legend grid={grid} scale={scale} />
    </div>
  );
}

function Legend({ grid, scale }: Pick<Props, "grid" | "scale">) {
  const present = useMemo(() => grid.marks?.reduce((all, marks) => all | marks, 0) ?? 0, [grid]);
  const ramp = scale && stopsOf(scale, dark.value).map(css).join();
  return (
    <div class="heat-map-legend">
      {scale && (
        <span>
          {formatNumber(scale.low, 3)}
          <i class="heat-map-ramp" style={{ background: `linear-gradient(to right, ${ramp})` }} />
          {formatNumber(scale.high, 3)}
        </span>
      )}
      {MARK_COLORS.filter(([flag]) => present & flag).map(([flag, color]) => (
        <span key={flag}>
          <i style={{ background: css(color) }} />
          {markNames(flag)}
        </span>
      ))}
      {grid.high && (
        <span>
          {t.media.heatMap.reduced(
            formatInteger(grid.block_rows),
            formatInteger(grid.block_columns),
          )}
        </span>
      )}
    </div>
  );
}

/** Square cells, unless that would leave a mere sliver. */
function fit({ rows, columns }: HeatGrid, room: Size): Size {
  const side = Math.min(room.width / columns, room.height / rows, LARGEST_CELL);
  const [width, height] = [columns * side, rows * side];
  return {
    width: Math.max(width, Math.min(room.width, height / 3)),
    height: Math.max(height, Math.min(room.height, width / 8)),
  };
}

function inside({ row, column }: Cell, grid: HeatGrid): Cell {
  const held = (at: number, count: number) => clamp(at, 0, count - 1);
  return { row: held(row, grid.rows), column: held(column, grid.columns) };
}

function markNames(marks: number): string[] {
  const names = [
    [MARK.nan, t.shell.nan],
    [MARK.posInf, t.media.plusInfinity],
    [MARK.negInf, t.shell.minusInfinity],
  ] as const;
  return names.filter(([flag]) => marks & flag).map(([, name]) => name);
}

function describeCell(grid: HeatGrid, cell: number): string {
  const marks = grid.marks?.[cell] ?? 0;
  const low = formatNumber(grid.low[cell] ?? 0, 6);
  const high = formatNumber((grid.high ?? grid.low)[cell] ?? 0, 6);
  const finite = marks & MARK.noFinite ? [] : [low === high ? low : t.media.range(low, high)];
  return [...finite, ...markNames(marks)].join(", ");
}
