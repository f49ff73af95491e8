import { useMemo } from "preact/hooks";
import { type GraphQuery, getOverlay, type OverlayQuery } from "../../api/graph";
import { useRequest } from "../../hooks";
import { dark } from "../../state/theme";
import { coloring, divergenceOverlay, HEAT_OVERLAYS, marking } from "../state";
import { paintOf } from "./paint";
import type { Scene } from "./scene";

/** The colours for a scene, with the overlays that they need, and why one of those failed. */
export function usePaint(query: GraphQuery, scene: Scene | undefined) {
  const overlays: Partial<Record<string, OverlayQuery>> = {
    ...HEAT_OVERLAYS,
    divergence: divergenceOverlay.value,
  };
  const heat = useOverlay(query, overlays[coloring.value], scene);
  const marks = useOverlay(query, marking.value?.overlay, scene);
  const paint = useMemo(
    () => paintOf(scene, coloring.value, heat.channels, marking.value, marks.channels),
    [scene, coloring.value, heat.channels, marking.value, marks.channels, dark.value],
  );
  return { paint, error: heat.error ?? marks.error };
}

function useOverlay(
  query: GraphQuery,
  overlay: OverlayQuery | undefined,
  scene: Scene | undefined,
) {
  const key = JSON.stringify(overlay);
  const { data, error } = useRequest(
    async (signal) =>
      overlay && scene && { key, channels: await getOverlay(query, overlay, scene.scopes, signal) },
    [key, overlay && scene],
  );
  return { channels: data?.key === key ? data?.channels : undefined, error };
}
