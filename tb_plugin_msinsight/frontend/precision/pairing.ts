/** Which two runs to compare when the user has not said. */

const GOOD = /(^|[^a-z])(good|golden|bench|base|ref|before|old|ok|expected|a$)/i;
const SUSPECT = /(^|[^a-z])(bad|suspect|target|broken|fault|after|new|port|npu|b$)/i;

/** How many leading directories two runs share, and then how many characters. */
function closeness(one: string, other: string): number {
  let same = 0;
  while (same < one.length && one[same] === other[same]) same += 1;
  const depth = one.slice(0, same).split("/").length;
  return depth + same / (same + 1);
}

/** Above 0 if what tells `name` from `other` sounds like a good run, below if like a suspect. */
function trust(name: string, other: string): number {
  const theirs = new Set(other.split("/"));
  const own = name.split("/").filter((part) => !theirs.has(part));
  const sounds = (pattern: RegExp) => Number(own.some((part) => pattern.test(part)));
  return sounds(GOOD) - sounds(SUSPECT);
}

export function nearest(run: string, names: readonly string[]): string {
  let best = "";
  for (const name of names) {
    if (name !== run && (!best || closeness(run, name) > closeness(run, best))) best = name;
  }
  return best;
}

/** Fills in whichever is empty. `a` stays empty if there is one run only. */
export function pairOf(
  a: string,
  b: string,
  names: readonly string[],
  near = names[0] ?? "",
): [string, string] {
  if (b) return [a || nearest(b, names), b];
  const first = a || near;
  const second = nearest(first, names);
  if (!second) return ["", first];
  return a || trust(first, second) >= trust(second, first) ? [first, second] : [second, first];
}
