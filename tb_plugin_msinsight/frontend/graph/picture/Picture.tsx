import { useMemo, useRef, useState } from "preact/hooks";
import { type GraphQuery, getPath } from "../../api/graph";
import { useRequest, useSize } from "../../hooks";
import { t } from "../../strings";
import { IconButton, Notice } from "../../widgets";
import { type GraphProps, selected } from "../state";
import { Breadcrumbs } from "./Breadcrumbs";
import { drawnArea } from "./camera";
import { useControls, ZOOM_STEP } from "./controls";
import { exportPng, exportSvg } from "./export";
import { Figure } from "./Figure";
import { Legend } from "./Legend";
import { Minimap } from "./Minimap";
import type { Paint } from "./paint";
import { type Scene, sightOf } from "./scene";
import { usePaint } from "./usePaint";
import { useView, type View } from "./useView";
import "./picture.css";

export function Picture(graph: GraphProps) {
  const { query, outline } = graph;
  const element = useRef<HTMLDivElement>(null);
  const view = useView(graph, useSize(element));
  const { scene } = view;
  const { paint, error } = usePaint(query, scene);
  const path = usePath(query, selected.value);
  // What is selected may lie inside a folded scope, or be attached to an operator.
  const cursor = [selected.value, ...path.map(({ id }) => id).reverse()]
    .map((id) => scene?.boxes.get(id))
    .find(Boolean);
  const controls = useControls(view, cursor);
  const [exportError, setExportError] = useState<string>();
  const save = (write: typeof exportSvg) => () => {
    setExportError(undefined);
    const name = query.run === "." ? outline.name || t.graph.graph : query.run;
    if (scene) write(scene, paint, name).catch(() => setExportError(t.picture.exportFailed));
  };
  const problem = view.problem ?? error ?? exportError;
  const filled = scene && scene.boxes.size > 0;
  return (
    <div class="picture" aria-busy={view.busy}>
      <div class="picture-bar">
        <Breadcrumbs path={path} />
        <IconButton icon="add" label={t.picture.zoomIn} onClick={() => view.zoom(ZOOM_STEP)} />
        <IconButton
          icon="remove"
          label={t.picture.zoomOut}
          onClick={() => view.zoom(1 / ZOOM_STEP)}
        />
        <IconButton icon="fullScreen" label={t.picture.fit} onClick={view.fit} />
        <IconButton icon="reset" label={t.picture.reset} onClick={view.reset} />
        <IconButton icon="download" label={t.picture.saveSvg} onClick={save(exportSvg)} />
        <IconButton icon="image" label={t.picture.savePng} onClick={save(exportPng)} />
      </div>
      <div class="picture-stage">
        <div
          ref={element}
          class="picture-canvas"
          role="application"
          aria-label={t.picture.keys}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes its own keys
          tabIndex={0}
          {...controls}
        >
          {filled && <Viewport {...{ scene, view, paint }} cursor={cursor?.item.id} />}
          {!filled && !problem && <Notice>{scene ? t.picture.empty : t.picture.layingOut}</Notice>}
        </div>
        {filled && <Minimap scene={scene} view={view} />}
        {problem && (
          <p class="picture-problem" role="alert">
            {problem}
          </p>
        )}
      </div>
      <Legend paint={paint} />
    </div>
  );
}

/** The steps from below the root to an item. */
function usePath(query: GraphQuery, id: string) {
  const { data, error } = useRequest(
    async (signal) => (id ? getPath(query, id, signal) : []),
    [id],
  );
  return id && !error ? (data?.slice(1) ?? []) : [];
}

interface ViewportProps {
  scene: Scene;
  view: View;
  paint: Paint;
  cursor: string | undefined;
}

/** Follows the camera. Most moves change one attribute, and leave the figure as it is. */
function Viewport({ scene, view, paint, cursor }: ViewportProps) {
  const { x, y, scale } = view.camera.value;
  const area = drawnArea(view.camera.value, view.screen);
  const figure = useMemo(
    () => <Figure sight={sightOf(scene, area, area.scale)} paint={paint} cursor={cursor} />,
    [scene, paint, cursor, ...Object.values(area)],
  );
  return (
    <svg role="img" aria-label={t.picture.title} text-rendering="geometricPrecision">
      <g transform={`translate(${x} ${y}) scale(${scale})`}>{figure}</g>
    </svg>
  );
}
