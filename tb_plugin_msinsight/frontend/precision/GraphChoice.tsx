import { useEffect } from "preact/hooks";
import { divergenceOverlay } from "../graph/state";
import { PositionChoice, RunChoice } from "./choices";
import { nearest } from "./pairing";
import { chooseDumps, useSources, versionOf } from "./subject";

/** In the Graph tab's bar: the dumps that colour the graph of `run`, which need not hold them. */
export function GraphChoice({ run }: { run: string }) {
  const { data } = useSources();
  const dumps = data?.dumps ?? [];
  const names = dumps.map((each) => each.run);
  const near = names.includes(run) ? run : nearest(run, names);
  const { query, positions } = chooseDumps(dumps, near);
  const params = { ...query, version: versionOf(query) };
  useEffect(() => {
    divergenceOverlay.value = data && { name: "divergence", params };
    return () => {
      divergenceOverlay.value = undefined;
    };
  }, [JSON.stringify(params), !data]);
  if (names.length < 2) return null;
  return (
    <>
      <RunChoice names={names} a={query.a} b={query.b} />
      <PositionChoice positions={positions} step={query.step} rank={query.rank} />
    </>
  );
}
