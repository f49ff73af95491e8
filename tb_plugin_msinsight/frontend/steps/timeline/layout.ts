/** Where processes, tracks and rows lie, in pixels below the ruler. */
import type { Track } from "../../api/timeline";
import { t } from "../../strings";

export const ROW = 18;
export const TICKS = 20;
export const HEAD = 42;
const PROCESS = 24;
const TRACK_GAP = 6;
const MOST_ROWS_ABOVE_DEVICE = 30;

/** A process's heading, or a track. */
export interface Band {
  key: string;
  title: string;
  top: number;
  height: number;
  open: boolean;
  track?: Track;
  /** How many of the track's rows show: the first only, when it is collapsed. */
  rows: number;
}

export interface Layout {
  bands: Band[];
  height: number;
}

export const trackKey = (track: Track) => `track ${track.first_row}`;
export const processKey = (name: string) => `process ${name}`;

/** The names that Insight gives to lanes and processes are translated. Others are the file's. */
export const laneTitle = (name: string) => t.timeline.lanes.get(name) ?? name;

export function trackTitle({ name, on_device }: Pick<Track, "name" | "on_device">): string {
  const words = t.timeline;
  if (/^\d+$/.test(name)) return on_device ? words.stream(name) : words.thread(name);
  const [, kind = "", id = ""] = /^(thread|stream|parallel operators) (\d.*)/i.exec(name) ?? [];
  if (!id) return laneTitle(name);
  if (/thread/i.test(kind)) return words.thread(id);
  return /stream/i.test(kind) ? words.stream(id) : words.parallelOperators(id);
}

/** Under a host's deep call stacks a device's few rows would be out of sight, so they go first. */
function inOrder(tracks: readonly Track[]): readonly Track[] {
  const hosts = tracks.filter((track) => !track.on_device);
  const deep = hosts.reduce((rows, track) => rows + track.rows, 0) > MOST_ROWS_ABOVE_DEVICE;
  return deep ? [...tracks.filter((track) => track.on_device), ...hosts] : tracks;
}

export function layOut(tracks: readonly Track[], collapsed: ReadonlySet<string>): Layout {
  const processes = new Map<string, Track[]>();
  for (const track of inOrder(tracks)) {
    const own = processes.get(track.process) ?? [];
    processes.set(track.process, own);
    own.push(track);
  }
  const bands: Band[] = [];
  let top = 0;
  const add = (band: Omit<Band, "top">) => {
    bands.push({ ...band, top });
    top += band.height;
  };
  for (const [process, own] of processes) {
    const key = processKey(process);
    add({ key, title: laneTitle(process), height: PROCESS, open: !collapsed.has(key), rows: 0 });
    for (const track of collapsed.has(key) ? [] : own) {
      const open = !collapsed.has(trackKey(track));
      const rows = open ? track.rows : 1;
      const height = rows * ROW + TRACK_GAP;
      add({ key: trackKey(track), title: trackTitle(track), height, open, track, rows });
    }
  }
  return { bands, height: top };
}

export const bandsBetween = ({ bands }: Layout, from: number, to: number) =>
  bands.filter(({ top, height }) => top < to && top + height > from);

export function rowsBetween(layout: Layout, from: number, to: number) {
  const found: { row: number; top: number }[] = [];
  for (const band of bandsBetween(layout, from, to)) {
    const top = band.top + TRACK_GAP / 2;
    const stop = Math.min(band.rows, (to - top) / ROW);
    for (let depth = Math.max(0, Math.floor((from - top) / ROW)); depth < stop; depth++) {
      found.push({ row: (band.track?.first_row ?? 0) + depth, top: top + depth * ROW });
    }
  }
  return found;
}

export const holds = (track: Track, row: number) =>
  row >= track.first_row && row < track.first_row + track.rows;

/** A hidden row of a collapsed track counts as its first. Null in a collapsed process. */
export function topOfRow({ bands }: Layout, row: number): number | null {
  const band = bands.find(({ track }) => track && holds(track, row));
  if (!band?.track) return null;
  return band.top + TRACK_GAP / 2 + (band.open ? row - band.track.first_row : 0) * ROW;
}
