/** Loads the rows in view with room around them, and keeps older replies to draw meanwhile. */
import { useEffect, useState } from "preact/hooks";
import {
  getSlices,
  type RowSlices,
  type Slices,
  type Span,
  type Subject,
} from "../../api/timeline";
import { useRequest } from "../../hooks";
import { reconnections } from "../../state/server";
import { lengthOf, padded } from "./spans";

const KEPT = 10;
const MARGIN = 0.4;
const MOST_ROWS = 200;
const MOST_PIXELS = 8192;

interface Wanted {
  span: Span;
  width: number;
  rows: readonly number[];
  /** Those in view and a few beyond. */
  nearRows: readonly number[];
  search: string;
  arrows: boolean;
}

export interface Tile extends Slices {
  byRow: Map<number, RowSlices>;
  wanted: Wanted;
}

function serves({ wanted: had, window, byRow }: Tile, wanted: Wanted): boolean {
  const scale = lengthOf(wanted.span) / wanted.width / (lengthOf(had.span) / had.width);
  return (
    scale > 0.8 &&
    window[0] <= wanted.span[0] &&
    window[1] >= wanted.span[1] &&
    had.search === wanted.search &&
    had.arrows === wanted.arrows &&
    wanted.rows.slice(0, MOST_ROWS).every((row) => byRow.has(row))
  );
}

async function load(subject: Subject, wanted: Wanted, signal: AbortSignal): Promise<Tile> {
  const [from, to] = padded(wanted.span, MARGIN);
  const pixels = Math.min(MOST_PIXELS, Math.ceil(wanted.width * (1 + 2 * MARGIN)));
  const rows = [...new Set([...wanted.rows, ...wanted.nearRows])].slice(0, MOST_ROWS).join();
  const query = { from, to, pixels, rows, search: wanted.search, arrows: Number(wanted.arrows) };
  const slices = await getSlices(subject, query, signal);
  return { ...slices, wanted, byRow: new Map(slices.rows.map((row) => [row.row, row])) };
}

/** The best tile first. A request is let finish, so that detail arrives during a long zoom too. */
export function useTiles(subject: Subject, wanted: Wanted) {
  const [tiles, setTiles] = useState<readonly Tile[]>([]);
  const [asked, setAsked] = useState<Wanted | null>(null);
  const [answered, setAnswered] = useState<Wanted | null>(null);
  const { error } = useRequest(
    async (signal) => {
      if (!asked) return;
      try {
        const tile = await load(subject, asked, signal);
        setTiles((old) => {
          // The widest stays, so that zooming out always has something to show.
          const [widest] = [...old].sort((a, b) => lengthOf(b.window) - lengthOf(a.window));
          return [tile, ...old.filter((each, place) => place < KEPT || each === widest)];
        });
      } finally {
        if (!signal.aborted) setAnswered(asked);
      }
    },
    [asked],
  );
  const best = tiles.find((tile) => serves(tile, wanted));
  const key = JSON.stringify(wanted);
  useEffect(() => {
    const idle = asked === answered;
    const justFailed = key === JSON.stringify(asked) && tiles[0]?.wanted !== asked;
    if (!best && idle && !justFailed && wanted.width > 0) setAsked(wanted);
  }, [key, best, answered, reconnections.value]);
  const ordered = best ? [best, ...tiles.filter((tile) => tile !== best)] : tiles;
  return { tiles: ordered, loading: !best && !error, error };
}
