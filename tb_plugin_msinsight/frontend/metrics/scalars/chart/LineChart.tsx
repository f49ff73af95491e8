import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type uPlot from "uplot";
import { useSize } from "../../../hooks";
import { clamp } from "../../../lib/clamp";
import { dark } from "../../../state/theme";
import { t } from "../../../strings";
import { CursorLayer, SpokenCursor } from "./CursorLayer";
import { cursor, snap } from "./cursor";
import { keyAction, type ZoomControls } from "./keys";
import { Legend } from "./Legend";
import type { Scene } from "./model";
import { createPlot, type PlotSource, showScene } from "./plot";
import "./chart.css";

interface Props {
  title: string;
  scene: Scene;
  zoom: ZoomControls;
  /** A chart off screen holds no canvas and ignores the cursor. */
  visible: boolean;
}

/** Lines with a legend, the shared cursor, and zoom by mouse and keyboard. */
export function LineChart({ title, scene, zoom, visible }: Props) {
  const id = useId();
  const host = useRef<HTMLDivElement>(null);
  const [highlight, setHighlight] = useState<string>();
  const plot = usePlot(host, visible, { scene, highlight, onZoom: zoom.to });

  const release = () => {
    if (cursor.peek()?.owner === id) cursor.value = null;
  };
  useLayoutEffect(() => release, []);
  const onPointerMove = ({ clientX, clientY, buttons }: PointerEvent) => {
    const area = plot?.over.getBoundingClientRect();
    if (!area || buttons) return release();
    const share = clamp((clientX - area.left) / area.width, 0, 1);
    const unit = (area.bottom - clientY) / area.height;
    const x = snap(scene, scene.x[0] + share * (scene.x[1] - scene.x[0]), unit, area);
    cursor.value = { x, owner: id, pointer: { clientX, clientY, unit, area } };
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") release();
    const action = keyAction(event, scene, id, zoom);
    if (!action) return;
    event.preventDefault();
    action();
  };

  return (
    <>
      <div
        class="chart"
        role="application"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the chart is worked by keyboard.
        tabIndex={0}
        aria-label={t.scalars.chart(title)}
        aria-description={t.scalars.keys}
        {...{ onPointerMove, onKeyDown }}
        onPointerLeave={release}
        onBlur={release}
        onDblClick={zoom.reset}
      >
        <div ref={host} class="chart-plot" />
        {plot && <CursorLayer {...{ plot, scene, id }} />}
        {plot && <SpokenCursor {...{ scene, id }} />}
      </div>
      <Legend scene={scene} live={visible} onHighlight={setHighlight} />
    </>
  );
}

function usePlot(host: { current: HTMLElement | null }, visible: boolean, source: PlotSource) {
  const latest = useRef(source);
  latest.current = source;
  const drawn = useRef(source);
  const [plot, setPlot] = useState<uPlot>();
  const size = useSize(host);
  const wanted = visible && size.width > 0 && size.height > 0;
  const { scene, highlight } = source;

  useLayoutEffect(() => {
    const made =
      wanted && host.current ? createPlot(host.current, () => latest.current) : undefined;
    setPlot(made);
    drawn.current = latest.current;
    return () => made?.destroy();
  }, [wanted, scene.axis, dark.value]);
  // A new plot draws itself, and must not be drawn twice more.
  useLayoutEffect(() => {
    if (plot && (plot.width !== size.width || plot.height !== size.height)) plot.setSize(size);
  }, [plot, size]);
  useLayoutEffect(() => {
    if (!plot || (scene === drawn.current.scene && highlight === drawn.current.highlight)) return;
    drawn.current = source;
    showScene(plot, scene);
  }, [plot, scene, highlight]);
  return plot;
}
