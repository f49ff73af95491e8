import { useRef } from "preact/hooks";
import { getHeatGrid } from "../../api/tensors";
import { useSize } from "../../hooks";
import { clamp } from "../../lib/clamp";
import { t } from "../../strings";
import { HeatMap, scaleFor } from "../../widgets/heatmap";
import { useShownRequest } from "../media/OnScreen";
import { Waiting } from "../media/panels";
import { blockName, positionOf, type ShownTensor } from "./indices";

const LEGEND_HEIGHT = 40;

/** No cell may be smaller than a pixel, or it could vanish. Rounded, so that resizing is cheap. */
export const cellsIn = (pixels: number) => clamp(Math.floor(pixels / 32) * 32, 32, 384);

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
  const { finite } = slice.statistics;
  return (
    <div ref={ref} class="tensor-heat-map">
      {data && !error ? (
        <HeatMap
          grid={data.grid}
          scale={finite && scaleFor(finite.min, finite.max)}
          label={t.media.tensors.heatMap}
          nameBlock={(...corners) => blockName(slice, corners)}
          onPick={(cell) => props.onPick(positionOf(slice, cell))}
        />
      ) : (
        <Waiting error={error} />
      )}
    </div>
  );
}
