import { formatNumber } from "../lib/format";
import { t } from "../strings";
import { RunLabel } from "../widgets";
import { pointName } from "./paint";
import type { Layer, Pixel, Projection } from "./scene";
import { lossAt, type Point, placeOn } from "./surface";

/** A place on the plane, and what each run has there. */
export interface Probe {
  pixel: Pixel;
  place: readonly [x: number, y: number];
  /** For a point of a path. */
  name?: string;
  losses: readonly { run: string; loss: number }[];
}

const REACH = 9;

export function probeAt(layers: readonly Layer[], pixel: Pixel, place: Pixel): Probe {
  const losses = layers
    .filter(({ surface }) => placeOn(surface.x, place[0]) + placeOn(surface.y, place[1]) >= 0)
    .map(({ run, surface }) => ({ run, loss: lossAt(surface, ...place) }));
  return { pixel, place, losses };
}

/** The nearest point of a path, if one is within reach, and else the surface. */
export function probeUnder(
  layers: readonly Layer[],
  projection: Projection,
  pointer: Pixel,
  until: number | null,
): Probe | undefined {
  const place = projection.pick(pointer);
  let found = place && probeAt(layers, pointer, place);
  if (until === null) return found;
  let nearest = REACH;
  const consider = (run: string, point: Point, name: () => string) => {
    const pixel = projection.pixelOf(point);
    const distance = Math.hypot(pixel[0] - pointer[0], pixel[1] - pointer[1]);
    if (!(distance < nearest)) return;
    nearest = distance;
    found = { pixel, place: [point[0], point[1]], name: name(), losses: [{ run, loss: point[2] }] };
  };
  for (const { run, surface } of layers) {
    for (const [index, point] of surface.path.slice(0, until + 1).entries()) {
      consider(run, point, () => pointName(surface, index));
    }
    if (surface.end) consider(run, surface.end, () => t.landscape.endPoint);
  }
  return found;
}

export function Readout({ probe, named }: { probe: Probe; named: boolean }) {
  return (
    <div class="landscape-readout">
      {probe.name && <strong>{probe.name}</strong>}
      {probe.losses.map(({ run, loss }) => (
        <div key={run}>
          {named && <RunLabel name={run} />}
          {t.landscape.lossIs(formatNumber(loss))}
        </div>
      ))}
      <span class="muted">{probe.place.map((value) => formatNumber(value, 4)).join(", ")}</span>
    </div>
  );
}
