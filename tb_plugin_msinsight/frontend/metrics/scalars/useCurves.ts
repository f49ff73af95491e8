/** Keeps a chart's curves up to date, asking only for those whose run or query has changed. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { OfflineError } from "../../api/client";
import type { RunInfo } from "../../api/runs";
import { type Curve, type CurveQuery, getCurves } from "../../api/scalars";
import { groupBy } from "../../lib/group";
import { reconnections } from "../../state/server";

/** Of a browser's six connections to a server, some must stay free for the rest of the page. */
const CONCURRENCY = 4;
/** Waits out a dragged slider or a held key. */
const SETTLE_MS = 60;
/** While curves arrive, draws this often; less often for many, whose drawing delays the rest. */
const redrawMs = (curves: number) => 400 + 3 * curves;
/** Few enough that a reply is parsed within a frame. */
const BATCH_RUNS = 25;
/** Proxies refuse an address of over 8 kB. */
const BATCH_LETTERS = 4000;

export interface Named {
  key: string;
  run: Pick<RunInfo, "name">;
  tag: string;
}

export interface Source extends Named {
  run: RunInfo;
}

export interface Loaded extends Named {
  curve: Curve;
}

interface Entry {
  curve?: Curve;
  error?: string;
  /** The version and query that this answers. */
  stamp: string;
}

let running = 0;
const waiting: (() => void)[] = [];

async function inTurn(task: () => Promise<void>): Promise<void> {
  if (running < CONCURRENCY) running++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    await task();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else running--;
  }
}

interface Batch {
  tag: string;
  members: Source[];
  letters: number;
}

function inBatches(sources: readonly Source[]): Batch[] {
  const batches: Batch[] = [];
  for (const source of [...groupBy(sources, ({ tag }) => tag).values()].flat()) {
    const letters = String(new URLSearchParams({ run: source.run.name })).length;
    const last = batches.at(-1);
    const fits = last && last.members.length < BATCH_RUNS && last.letters + letters < BATCH_LETTERS;
    if (fits && last.tag === source.tag) {
      last.members.push(source);
      last.letters += letters;
    } else batches.push({ tag: source.tag, members: [source], letters });
  }
  return batches;
}

export function useCurves(sources: readonly Source[], query: CurveQuery, active: boolean) {
  const entries = useRef(new Map<string, Entry>()).current;
  const [revision, setRevision] = useState(0);
  const asked = `${reconnections.value} ${JSON.stringify(query)}`;
  const stampOf = (source: Source) => `${source.run.version} ${asked}`;
  const isStale = (source: Source) => entries.get(source.key)?.stamp !== stampOf(source);

  // A newer version does not abort the request for an older one, or a slow server would never
  // get to answer for a run that is being written.
  const round = useRef<AbortController>();
  useEffect(() => () => round.current?.abort(), [asked, active]);
  useEffect(() => {
    // Not as of the render: the last replies may have come since.
    const stale = sources.filter(isStale);
    if (!active || stale.length === 0 || round.current?.signal.aborted === false) return;
    const controller = new AbortController();
    const { signal } = controller;
    round.current = controller;
    const redraws = setInterval(() => setRevision((n) => n + 1), redrawMs(sources.length));
    const load = async ({ tag, members }: Batch) => {
      const names = members.map(({ run }) => run.name);
      const reply = await getCurves(names, tag, query, signal).catch((error: Error) => error);
      if (signal.aborted) return;
      members.forEach((source, index) => {
        const entry: Entry = { curve: entries.get(source.key)?.curve, stamp: stampOf(source) };
        if (!(reply instanceof Error)) entry.curve = reply[index] ?? undefined;
        else if (!(reply instanceof OfflineError && entry.curve)) entry.error = reply.message;
        entries.set(source.key, entry);
      });
    };
    const batches = inBatches(stale);
    // Each worker queues anew for every batch, so a chart of 200 runs holds up no other.
    const work = async () => {
      for (let next = batches.shift(); next && !signal.aborted; next = batches.shift()) {
        const batch = next;
        await inTurn(() => load(batch));
      }
    };
    const start = async () => {
      await Promise.all(Array.from({ length: CONCURRENCY }, work));
      clearInterval(redraws);
      controller.abort();
      setRevision((n) => n + 1);
    };
    setTimeout(start, entries.size > 0 ? SETTLE_MS : 0);
  });

  const loaded = useMemo(() => {
    const keys = new Set(sources.map((source) => source.key));
    for (const key of entries.keys()) if (!keys.has(key)) entries.delete(key);
    return sources.flatMap((source): Loaded[] => {
      const curve = entries.get(source.key)?.curve;
      return curve ? [{ ...source, curve }] : [];
    });
  }, [sources, revision]);
  const error = sources.map((source) => entries.get(source.key)?.error).find(Boolean);
  return { loaded, error, loading: sources.some(isStale) };
}
