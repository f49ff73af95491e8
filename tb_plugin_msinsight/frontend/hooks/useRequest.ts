import { useEffect, useState } from "preact/hooks";
import { OfflineError } from "../api/client";
import { reconnections } from "../state/server";

export interface Request<T> {
  /** The last good reply; it stays while the next loads, and after an error. */
  data: T | undefined;
  /** A message fit to show. A lost server is no error while there is data to keep showing. */
  error: string | undefined;
  loading: boolean;
}

/** Calls `load` when `deps` change or a lost server returns, and aborts the call before it. */
export function useRequest<T>(
  load: (signal: AbortSignal) => Promise<T>,
  deps: readonly unknown[],
): Request<T> {
  const [state, setState] = useState<Request<T>>({
    data: undefined,
    error: undefined,
    loading: true,
  });
  useEffect(() => {
    const controller = new AbortController();
    const settle = (next: (data: T | undefined) => Omit<Request<T>, "loading">) => {
      if (!controller.signal.aborted) setState((old) => ({ ...next(old.data), loading: false }));
    };
    setState((old) => (old.loading ? old : { ...old, loading: true }));
    load(controller.signal).then(
      (data) => settle(() => ({ data, error: undefined })),
      (error: Error) =>
        settle((data) => {
          const quiet = error instanceof OfflineError && data !== undefined;
          return { data, error: quiet ? undefined : error.message };
        }),
    );
    return () => controller.abort();
  }, [...deps, reconnections.value]);
  return state;
}
