/** Draws findings: a pin on the lower edge where each begins, and a band along its stretch. */

import { SEVERITIES } from "../../../api/findings";
import { clamp } from "../../../lib/clamp";
import { themeColor } from "../../../state/theme";
import { type Flag, type Scene, within } from "./model";
import type { Area } from "./paint";

const TONES = { error: "--error", warning: "--warning", note: "--text-muted" };
const PIN = 5;
/** How near the cursor must come, in pixels. */
const REACH = 8;

/** One path for each severity, so that the bands of many runs do not add up to a block. */
export function paintFlags({ context, width, height }: Area, scene: Scene): void {
  const [low, high] = scene.x;
  const left = (x: number) => clamp((x - low) / (high - low), 0, 1) * width;
  context.save();
  for (const severity of SEVERITIES.toReversed()) {
    const [bands, stems, pins] = [new Path2D(), new Path2D(), new Path2D()];
    for (const { x } of scene.flags?.filter((flag) => flag.severity === severity) ?? []) {
      const start = left(x[0]);
      bands.rect(start, 0, left(x[1]) - start, height);
      if (!within(x[0], scene.x)) continue;
      stems.rect(start - 0.5, 0, 1, height);
      pins.moveTo(start - PIN, height);
      pins.lineTo(start, height - 2 * PIN);
      pins.lineTo(start + PIN, height);
    }
    context.fillStyle = themeColor(TONES[severity]);
    for (const [path, alpha] of [
      [bands, 0.08],
      [stems, 0.35],
      [pins, 1],
    ] as const) {
      context.globalAlpha = alpha;
      context.fill(path);
    }
  }
  context.restore();
}

export function flagsAt(scene: Scene, x: number, width: number): Flag[] {
  const slack = (REACH / width) * (scene.x[1] - scene.x[0]);
  return scene.flags?.filter((flag) => within(x, [flag.x[0] - slack, flag.x[1] + slack])) ?? [];
}
