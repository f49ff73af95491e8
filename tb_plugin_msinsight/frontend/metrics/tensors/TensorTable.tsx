// biome-ignore-all lint/a11y: a table with the role "grid" holds the focus and the keys for its cells.
import type { Signal } from "@preact/signals";
import { useEffect, useId, useRef } from "preact/hooks";
import { getCells } from "../../api/tensors";
import { useSize } from "../../hooks";
import { t } from "../../strings";
import { type Cell, cellAfterKey } from "../../widgets/heatmap";
import { useShownRequest } from "../media/OnScreen";
import { bracket, columnLabel, indexOf, rowLabel, type ShownTensor } from "./indices";
import { useScrollAxis } from "./useScrollAxis";

const ROW_HEIGHT = 21;
const CHARACTER_WIDTH = 7.3;
const PADDING = 14;
/** Windows start at multiples of these, so that most small moves need no request. */
const TILE = { rows: 40, columns: 8 };
const NON_FINITE = /nan|inf/i;

/** The longest text of a value, in characters. */
function cellLength({ dtype }: ShownTensor): number {
  if (/^(complex|string)/.test(dtype)) return dtype === "complex128" ? 46 : 28;
  if (dtype.endsWith("64")) return dtype === "float64" ? 24 : 20;
  return /^(bool|u?int(8|16))$/.test(dtype) ? 7 : 15;
}

interface Props {
  tensor: ShownTensor;
  /** The cursor, as a position in the slice. */
  position: Signal<number>;
  /** Takes the focus when it appears. */
  focused: boolean;
}

export function TensorTable({ tensor, position, focused }: Props) {
  const { slice } = tensor;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const table = useRef<HTMLTableElement>(null);
  const { width, height } = useSize(scroller);
  useEffect(() => {
    if (focused) table.current?.focus({ preventScroll: true });
  }, [focused]);

  const at = Math.min(Math.floor(position.value), slice.statistics.count - 1);
  const cursor = { row: Math.floor(at / slice.columns), column: at % slice.columns };
  const labels = [0, slice.rows - 1].map((row) => rowLabel(slice, row).length);
  const labelWidth = Math.ceil(Math.max(3, ...labels) * CHARACTER_WIDTH) + PADDING;
  const cellWidth = Math.ceil(cellLength(tensor) * CHARACTER_WIDTH) + PADDING;
  const down = useScrollAxis(scroller, {
    edge: "scrollTop",
    count: slice.rows,
    cellSize: ROW_HEIGHT,
    room: height - ROW_HEIGHT,
    cursor: cursor.row,
  });
  const across = useScrollAxis(scroller, {
    edge: "scrollLeft",
    count: slice.columns,
    cellSize: cellWidth,
    room: width - labelWidth,
    cursor: cursor.column,
  });
  const { textAt, error } = useCells(tensor, down, across);

  const moveTo = ({ row, column }: Cell) => {
    position.value = row * slice.columns + column;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const next = cellAfterKey(event, cursor, slice, down.fitting);
    if (!next) return;
    event.preventDefault();
    moveTo(next);
  };
  const onWheel = (event: WheelEvent) => {
    if (event.ctrlKey || !(down.compressed || across.compressed)) return;
    event.preventDefault();
    down.scrollBy(event.shiftKey ? 0 : event.deltaY);
    across.scrollBy(event.deltaX || (event.shiftKey ? event.deltaY : 0));
  };
  const onScroll = () => {
    down.onScroll();
    across.onScroll();
  };
  const cell = (row: number, column: number) => {
    const text = textAt(row, column) ?? "";
    const isCursor = row === cursor.row && column === cursor.column;
    return (
      <td
        key={column}
        id={isCursor ? id : undefined}
        aria-colindex={column + 2}
        aria-selected={isCursor}
        class={tensor.numeric && NON_FINITE.test(text) ? "non-finite" : undefined}
        title={text}
        onClick={() => moveTo({ row, column })}
      >
        {text}
      </td>
    );
  };
  return (
    <>
      <div ref={scroller} class="tensor-table" tabIndex={-1} onScroll={onScroll} onWheel={onWheel}>
        <div style={{ width: width + across.travel, height: height + down.travel }}>
          <div class="tensor-table-window" style={{ width, height }}>
            <table
              ref={table}
              role="grid"
              tabIndex={0}
              aria-label={t.media.tensors.table}
              aria-rowcount={slice.rows + 1}
              aria-colcount={slice.columns + 1}
              aria-activedescendant={id}
              style={{ width: labelWidth + across.cells.length * cellWidth }}
              onKeyDown={onKeyDown}
            >
              <thead>
                <tr>
                  <th style={{ width: labelWidth }} aria-label={t.media.tensors.index} />
                  {across.cells.map((column) => (
                    <th key={column}>{columnLabel(slice, column)}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {down.cells.map((row) => (
                  <tr key={row} aria-rowindex={row + 2}>
                    <th scope="row">{rowLabel(slice, row)}</th>
                    {across.cells.map((column) => cell(row, column))}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        </div>
      </div>
      <code class={error ? "tensor-error" : "tensor-cursor"}>
        {error ?? `${bracket(indexOf(slice, at))} ${textAt(cursor.row, cursor.column) ?? ""}`}
      </code>
    </>
  );
}

type InView = { first: number; fitting: number };

function useCells({ address, wall_time }: ShownTensor, down: InView, across: InView) {
  const start = ({ first }: InView, tile: number) =>
    Math.max(0, Math.floor(first / tile - 0.5)) * tile;
  const range = {
    row: start(down, TILE.rows),
    column: start(across, TILE.columns),
    rows: (Math.ceil(down.fitting / TILE.rows) + 2) * TILE.rows,
    columns: (Math.ceil(across.fitting / TILE.columns) + 2) * TILE.columns,
  };
  const source = JSON.stringify([address, wall_time]);
  const { data, error } = useShownRequest(
    async (signal) => ({ source, ...(await getCells(address, range, signal)) }),
    [source, range],
  );
  const textAt = (row: number, column: number) =>
    data?.source === source ? data.cells[row - data.row]?.[column - data.column] : undefined;
  return { textAt, error };
}
