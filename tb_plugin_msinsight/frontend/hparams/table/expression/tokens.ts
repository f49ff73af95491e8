/** Splits a filter expression into tokens. */
import { t } from "../../../strings";

export class ExpressionError extends Error {
  /** `at` counts from 0. `metric` is one that would have to be loaded first. */
  constructor(
    cause: string,
    at: number,
    readonly metric?: string,
  ) {
    super(t.sweepTable.expression.error(at + 1, cause));
  }
}

export interface Token {
  /** A `name` stood in backticks; a `word` may also be a keyword. */
  kind: "number" | "word" | "sign" | "text" | "name" | "end";
  /** Without quotes and escapes. */
  text: string;
  at: number;
}

const PATTERNS = [
  ["number", /[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\p{L}\p{N}_./])/iuy],
  ["word", /-inf(?:inity)?\b|[\p{L}\p{N}_][\p{L}\p{M}\p{N}_./@:-]*/iuy],
  ["sign", /[=!<>]=|&&|\|\||[=!<>()[\],]/y],
  ["text", /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/y],
  ["name", /`(?:[^`\\]|\\.)*`/y],
] as const;

function tokenAt(source: string, at: number): [Token, number] {
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = at;
    const found = pattern.exec(source)?.[0];
    if (found === undefined) continue;
    const quoted = kind === "text" || kind === "name";
    const text = quoted ? found.slice(1, -1).replace(/\\(["'`\\])/g, "$1") : found;
    return [{ kind, text, at }, at + found.length];
  }
  const [sign = ""] = source.slice(at);
  const s = t.sweepTable.expression;
  throw new ExpressionError(/["'`]/.test(sign) ? s.unclosed(sign) : s.stray(sign), at);
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  while (at < source.length) {
    if (/\s/.test(source.charAt(at))) at += 1;
    else [tokens[tokens.length], at] = tokenAt(source, at);
  }
  return tokens;
}
