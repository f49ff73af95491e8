import type { Side } from "../../api/setup";

export const nameOf = ({ run, file }: Side) =>
  file && run === "." ? file : [run, file].filter(Boolean).join("/");

const partsOf = (run: string) => (run === "." ? [] : run.split("/"));

/** The side in the run, or else the one that shares most of its path and lies closest. */
function nearest(run: string, sides: readonly Side[]): Side | undefined {
  const wanted = partsOf(run);
  const closeness = (side: Side) => {
    const parts = partsOf(side.run);
    const parted = parts.findIndex((part, at) => part !== wanted[at]);
    const shared = parted < 0 ? parts.length : parted;
    const named = side.file.replace(/\.zip$/i, "") === wanted[shared];
    return shared + (named ? 0.5 : 0) - (parts.length - shared) / 100;
  };
  return run ? [...sides].sort((x, y) => closeness(y) - closeness(x))[0] : undefined;
}

/** Those that were asked for by name, or else those near the runs that are being compared. */
export function choose(
  sides: readonly Side[],
  asked: { a: string; b: string },
  runs: { a: string; b: string },
): [Side | undefined, Side | undefined] {
  const named = (name: string) => sides.find((side) => nameOf(side) === name);
  const forB = sides.filter((side) => side !== named(asked.a));
  const b = named(asked.b) ?? nearest(runs.b, forB) ?? forB[asked.a ? 0 : 1] ?? forB[0] ?? sides[0];
  const forA = sides.filter((side) => side !== b);
  return [named(asked.a) ?? nearest(runs.a || (b?.run ?? ""), forA), b];
}
