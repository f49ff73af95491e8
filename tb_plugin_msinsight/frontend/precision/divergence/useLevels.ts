import { useMemo, useState } from "preact/hooks";
import { getLevels, type Levels, type TreeQuery, type TreeRow } from "../../api/divergence";
import { useRequest } from "../../hooks";

export interface Line {
  row: TreeRow;
  depth: number;
  open: boolean;
  /** The id of the row around it. */
  parent: string;
  /** The path of the module around it, if any. */
  within: string;
}

interface Loaded extends Omit<Levels, "path"> {
  key: string;
  state: string;
  open: ReadonlySet<string>;
  /** The entry whose path was opened last. */
  revealed: string;
}

/** The rows on show: those of the open levels, which are fetched as they open. */
export function useLevels(query: TreeQuery, state: string, reveal: string) {
  const key = JSON.stringify([query.show, query.filter]);
  const [loaded, setLoaded] = useState<Loaded>();
  const fresh = loaded?.key === key && loaded.state === state ? loaded : undefined;
  const missing = ["", ...(fresh?.open ?? [])].filter((id) => !fresh?.levels[id]);
  const wanted = missing.length > 0 || fresh?.revealed !== reveal;

  const { error } = useRequest(
    async (signal) => {
      if (!wanted) return;
      const reply = await getLevels(query, missing, reveal, signal);
      setLoaded((old) => {
        const base = old?.key === key && old.state === state ? old : undefined;
        const path = base?.revealed === reveal ? [] : reply.path;
        const passes = base || reveal ? [] : (reply.levels[""] ?? []).filter(isPass);
        return {
          key,
          state,
          revealed: reveal,
          matches: reply.matches,
          levels: { ...base?.levels, ...reply.levels },
          open: new Set([...(base?.open ?? []), ...path, ...passes.map(({ id }) => id)]),
        };
      });
    },
    [key, state, reveal, JSON.stringify(missing)],
  );

  const lines = useMemo(() => (loaded ? linesOf(loaded, "", 0) : []), [loaded]);
  const setOpen = (id: string, open: boolean) =>
    setLoaded((old) => {
      const others = [...(old?.open ?? [])].filter((each) => each !== id);
      return old && { ...old, open: new Set(open ? [...others, id] : others) };
    });
  const revealed = loaded && `${loaded.key} ${loaded.state} ${loaded.revealed}`;
  return { lines, setOpen, revealed, matches: loaded?.matches, error };
}

const isPass = (row: TreeRow) => row.kind === "pass";

function linesOf(loaded: Loaded, parent: string, depth: number, within = ""): Line[] {
  return (loaded.levels[parent] ?? []).flatMap((row) => {
    const open = row.opens && loaded.open.has(row.id);
    const path = row.kind === "entry" ? row.name : within;
    const inner = open ? linesOf(loaded, row.id, depth + 1, path) : [];
    return [{ row, depth, open, parent, within }, ...inner];
  });
}
