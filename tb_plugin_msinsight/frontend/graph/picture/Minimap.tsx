import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { clamp } from "../../lib/clamp";
import { t } from "../../strings";
import { centredOn, visibleArea } from "./camera";
import type { Box, Scene } from "./scene";
import type { View } from "./useView";

/** A very long picture is stretched to the shortest side. */
const [LONGEST, SHORTEST] = [130, 44];
const MOST_BOXES = 3000;

const outline = ({ x, y, width, height }: Box) => `M${x} ${y}h${width}v${height}h${-width}z`;

export function Minimap({ scene, view: { camera, screen } }: { scene: Scene; view: View }) {
  const [frames, folded] = useMemo(() => {
    const boxes = [...scene.boxes.values()].slice(0, MOST_BOXES);
    return [true, false].map((open) =>
      boxes
        .filter((box) => box.open === open)
        .map(outline)
        .join(""),
    );
  }, [scene]);
  const scale = LONGEST / Math.max(scene.width, scene.height);
  const side = (length: number) => clamp(length * scale, SHORTEST, LONGEST);
  const steer = (event: JSX.TargetedPointerEvent<SVGSVGElement>) => {
    if (event.buttons !== 1) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const { left, top, width, height } = event.currentTarget.getBoundingClientRect();
    const x = clamp((event.clientX - left) / width, 0, 1) * scene.width;
    const y = clamp((event.clientY - top) / height, 0, 1) * scene.height;
    camera.value = centredOn({ x, y }, camera.value.scale, screen);
  };
  return (
    <div class="picture-minimap">
      <svg
        role="img"
        aria-label={t.picture.minimap}
        width={side(scene.width)}
        height={side(scene.height)}
        viewBox={`0 0 ${scene.width} ${scene.height}`}
        preserveAspectRatio="none"
        onPointerDown={steer}
        onPointerMove={steer}
      >
        <path class="picture-minimap-frames" d={frames} />
        <path class="picture-minimap-boxes" d={folded} />
        <rect class="picture-minimap-window" {...visibleArea(camera.value, screen)} />
      </svg>
    </div>
  );
}
