import { apiUrl, getJson, postJson, send, type WireNumber } from "./client";

/** The kinds of record that are listed by tag, in the order in which the page shows them. */
export const TAG_KINDS = ["scalars", "histograms", "images", "tensors", "texts"] as const;
export type TagKind = (typeof TAG_KINDS)[number];

export interface RunInfo extends Record<TagKind, string[]> {
  name: string;
  /** Everything that the run holds, also what has no tags, such as "graphs". */
  kinds: string[];
  last_step: number | null;
  /** The times of the first and the last record, in seconds since 1970. */
  created: number | null;
  last_update: number | null;
  loss_tag: string | null;
  last_loss?: WireNumber | null;
  /** Changes whenever the run's data does. */
  version: number;
  /** Found but not yet read, so its lists are empty. It leaves the listing if it holds nothing. */
  pending?: true;
}

export interface Problem {
  path: string;
  message: string;
  offset: number | null;
  run: string | null;
}

export interface Status {
  version: number;
  loading: boolean;
  progress: { bytes_done: number; bytes_total: number };
}

export interface Listing extends Status {
  logdirs: string[];
  runs: RunInfo[];
  problems: Problem[];
}

export const getStatus = (signal: AbortSignal) => getJson<Status>("api/status", {}, signal);

/** A changed run comes without the lists of tags that have stayed the same. */
type RunChange = Omit<RunInfo, TagKind> & Partial<Record<TagKind, string[]>>;

/** The reply to `since`, a version of this server. To any other it gives a whole Listing. */
interface Changes extends Status {
  since: number;
  logdirs: string[];
  runs: RunChange[];
  removed: string[];
  /** Left out if they have stayed the same. */
  problems?: Problem[];
}

/**
 * Given the `known` listing, fetches only what has changed. Runs, lists of tags and problems that
 * have not are then the same objects as before. Runs keep their order, and new ones come last.
 */
export async function getListing(signal: AbortSignal, known?: Listing | null): Promise<Listing> {
  const reply = await getJson<Listing | Changes>("api/runs", { since: known?.version }, signal);
  if (!known || !("since" in reply)) return reply as Listing;
  const { since: _since, removed, runs: changed, problems = known.problems, ...rest } = reply;
  if (!removed.length && !changed.length) return { ...rest, problems, runs: known.runs };
  const runs = new Map(known.runs.map((run) => [run.name, run]));
  for (const name of removed) runs.delete(name);
  for (const change of changed) {
    const before = runs.get(change.name);
    const tags = Object.fromEntries(TAG_KINDS.map((kind) => [kind, before?.[kind] ?? []]));
    runs.set(change.name, { ...(tags as Record<TagKind, string[]>), ...change });
  }
  return { ...rest, problems, runs: [...runs.values()] };
}

/** As many names as always fit into one request. */
const MOST_SHOWN = 250;

/** Has the server read these runs next, in this order. It matters while some are `pending`. */
export const reportShown = (runs: readonly string[]) =>
  postJson<Status>("api/runs/shown", {}, { runs: runs.slice(0, MOST_SHOWN) });

/** Asks the server to look at the disk now. */
export const requestRefresh = () => send(apiUrl("api/refresh"), { method: "POST" });
