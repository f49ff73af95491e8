/** From places in a slice back to indices of its tensor. A position counts in row-major order. */
import type { Slice, SliceAddress, TensorInfo } from "../../api/tensors";
import { t } from "../../strings";
import type { Cell } from "../../widgets/heatmap";

/** A tensor's description, with the address at which its values are. */
export interface ShownTensor extends TensorInfo {
  address: SliceAddress;
}

export const bracket = (parts: readonly (number | string)[]) => `[${parts.join(", ")}]`;

export function indexOf({ axes }: Pick<Slice, "axes">, position: number): number[] {
  let rest = position;
  return axes
    .toReversed()
    .map(({ start, step, length }) => {
      const offset = rest % (length ?? 1);
      rest = Math.floor(rest / (length ?? 1));
      return start + offset * step;
    })
    .reverse();
}

type Mapped = Pick<Slice, "axes" | "shape" | "statistics">;

/** Of a cell in the slice's heat map, which may overhang the last row and column. */
export function positionOf(slice: Mapped, { row, column }: Cell): number {
  const columns = slice.shape.at(-1) ?? 1;
  const lastRow = slice.statistics.count / columns - 1;
  return Math.min(row, lastRow) * columns + Math.min(column, columns - 1);
}

export function blockName(slice: Mapped, corners: Cell[]): string {
  const [first = "", last = ""] = corners.map((cell) =>
    bracket(indexOf(slice, positionOf(slice, cell))),
  );
  return first === last ? first : t.media.range(first, last);
}

/** The indices along the axes that the slice keeps. */
function keptIndex(slice: Slice, position: number): number[] {
  return indexOf(slice, position).filter((_, axis) => slice.axes[axis]?.length !== null);
}

export function rowLabel(slice: Slice, row: number): string {
  const index = keptIndex(slice, row * slice.columns);
  return (index.length > 1 ? index.slice(0, -1) : index).join(", ");
}

export function columnLabel(slice: Slice, column: number): string {
  return slice.shape.length > 1 ? String(keptIndex(slice, column).at(-1)) : "";
}
