import { useRef } from "preact/hooks";
import { getHeatGrid } from "../../api/tensors";
import { useSize } from "../../hooks";
import { t } from "../../strings";
import { type Cell, HeatMap, scaleFor } from "../../widgets/heatmap";
import { useShownRequest } from "../media/OnScreen";
import { Waiting } from "../media/panels";
import { bracket, indexOf, type ShownTensor } from "./indices";

const LEGEND_HEIGHT = 40;

/** No cell may be smaller than a pixel, or it could vanish. Rounded, so that resizing is cheap. */
const cellsIn = (pixels: number) => Math.min(384, Math.max(32, Math.floor(pixels / 32) * 32));

export function TensorHeatMap(props: { tensor: ShownTensor; onPick(position: number): void }) {
  const ref = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(ref);
  const most = { rows: cellsIn(height - LEGEND_HEIGHT), columns: cellsIn(width) };
  const { data, error } = useShownRequest(
    async (signal) => {
      const { tensor } = props;
      return width ? { tensor, grid: await getHeatGrid(tensor.address, most, signal) } : undefined;
    },
    [props.tensor.address, props.tensor.wall_time, width && most],
  );

  const { slice } = data?.tensor ?? props.tensor;
  const { count, finite } = slice.statistics;
  const columns = slice.shape.at(-1) ?? 1;
  const positionOf = ({ row, column }: Cell) =>
    Math.min(row, count / columns - 1) * columns + Math.min(column, columns - 1);
  const nameBlock = (...corners: Cell[]) => {
    const [first = "", last = ""] = corners.map((cell) =>
      bracket(indexOf(slice, positionOf(cell))),
    );
    return first === last ? first : t.media.range(first, last);
  };
  return (
    <div ref={ref} class="tensor-heat-map">
      {data && !error ? (
        <HeatMap
          grid={data.grid}
          scale={finite && scaleFor(finite.min, finite.max)}
          label={t.media.tensors.heatMap}
          nameBlock={nameBlock}
          onPick={(cell) => props.onPick(positionOf(cell))}
        />
      ) : (
        <Waiting error={error} />
      )}
    </div>
  );
}
