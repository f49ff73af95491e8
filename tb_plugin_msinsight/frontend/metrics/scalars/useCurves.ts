/** Keeps a chart's curves up to date, asking only for those whose run or query has changed. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { OfflineError } from "../../api/client";
import type { RunInfo } from "../../api/runs";
import { type Curve, type CurveQuery, getCurve } from "../../api/scalars";
import { reconnections } from "../../state/server";

/** Of a browser's six connections to a server, some must stay free for the rest of the page. */
const CONCURRENCY = 4;
/** Waits out a dragged slider or a held key. */
const SETTLE_MS = 60;
/** While curves arrive, draws this often; less often for many, whose drawing delays the rest. */
const redrawMs = (curves: number) => 400 + 10 * curves;

export interface Source {
  key: string;
  run: RunInfo;
  tag: string;
}

export interface Loaded extends Source {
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

export function useCurves(sources: readonly Source[], query: CurveQuery, active: boolean) {
  const entries = useRef(new Map<string, Entry>()).current;
  const [revision, setRevision] = useState(0);
  const asked = `${reconnections.value} ${JSON.stringify(query)}`;
  const stampOf = (source: Source) => `${source.run.version} ${asked}`;
  const stale = sources.filter((source) => entries.get(source.key)?.stamp !== stampOf(source));

  // A newer version does not abort the request for an older one, or a slow server would never
  // get to answer for a run that is being written.
  const round = useRef<AbortController>();
  useEffect(() => () => round.current?.abort(), [asked, active]);
  useEffect(() => {
    if (!active || stale.length === 0 || round.current?.signal.aborted === false) return;
    const controller = new AbortController();
    const { signal } = controller;
    round.current = controller;
    const redraws = setInterval(() => setRevision((n) => n + 1), redrawMs(sources.length));
    const load = async (source: Source) => {
      const entry: Entry = { curve: entries.get(source.key)?.curve, stamp: stampOf(source) };
      try {
        entry.curve = await getCurve(source.run.name, source.tag, query, signal);
      } catch (error) {
        if (!(error instanceof OfflineError && entry.curve)) entry.error = (error as Error).message;
      }
      if (!signal.aborted) entries.set(source.key, entry);
    };
    // Each worker queues anew for every curve, so a chart of 200 runs holds up no other.
    const work = async () => {
      for (let next = stale.shift(); next && !signal.aborted; next = stale.shift()) {
        const source = next;
        await inTurn(() => load(source));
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
  return { loaded, error, loading: stale.length > 0 };
}
