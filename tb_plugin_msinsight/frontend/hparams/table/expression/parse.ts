/**
 * Turns a filter expression into a test of a row. Nothing in it is ever run as code.
 *
 *   either     = both {"or" both}
 *   both       = negation {"and" negation}
 *   negation   = "not" negation | "(" either ")" | comparison
 *   comparison = operand {relation operand} | operand ["not"] "in" "[" operand {"," operand} "]"
 */
import { t } from "../../../strings";
import type { Cell } from "../../columns";
import { ExpressionError, type Token, tokenize } from "./tokens";

export type Test = (row: number) => boolean;
/** A row's values: one, except for its tags. A relation holds if it does for any of them. */
export type Operand = (row: number) => readonly Cell[];
type Relation = (a: Cell, b: Cell) => boolean;

const MAX_DEPTH = 100;
const KEYWORDS = /^(and|or|not|in|is|contains)$/i;
const CONSTANTS = new Map<string, Cell>([
  ["true", true],
  ["false", false],
  ["missing", null],
  ["nan", Number.NaN],
  ["inf", Infinity],
  ["infinity", Infinity],
  ["-inf", -Infinity],
  ["-infinity", -Infinity],
]);

/** By spelling, as in the column filters: a mixed column holds 8 or "8", and NaN equals NaN. */
const equal: Relation = (a, b) => (a === null || b === null ? a === b : `${a}` === `${b}`);
const less: Relation = (a, b) => a !== null && b !== null && typeof a === typeof b && a < b;
const atMost: Relation = (a, b) => less(a, b) || (a !== null && a === b);

const RELATIONS = new Map<string, Relation>([
  ["==", equal],
  ["=", equal],
  ["is", equal],
  ["!=", equal],
  ["<", less],
  ["<=", atMost],
  [">", (a, b) => less(b, a)],
  [">=", (a, b) => atMost(b, a)],
  ["contains", (a, b) => a !== null && b !== null && `${a}`.includes(`${b}`)],
]);

const negate =
  (test: Test): Test =>
  (row) =>
    !test(row);
const all =
  (tests: Test[]): Test =>
  (row) =>
    tests.every((test) => test(row));
const any =
  (tests: Test[]): Test =>
  (row) =>
    tests.some((test) => test(row));
const relate =
  (left: Operand, relation: Relation, right: Operand): Test =>
  (row) =>
    left(row).some((a) => right(row).some((b) => relation(a, b)));

class Parser {
  private readonly tokens: Token[];
  private readonly end: Token;
  private place = 0;

  constructor(
    source: string,
    private readonly lookUp: (name: Token) => Operand,
  ) {
    this.tokens = tokenize(source);
    this.end = { kind: "end", text: "", at: source.length };
  }

  whole(): Test {
    const test = this.either(0);
    if (this.next !== this.end) this.fail(t.sweepTable.expression.connective);
    return test;
  }

  private get next(): Token {
    return this.tokens[this.place] ?? this.end;
  }

  /** Steps over the next token if it is one of these signs or keywords, and returns it. */
  private take(...wanted: string[]): string | undefined {
    const { kind, text } = this.next;
    if ((kind !== "sign" && kind !== "word") || !wanted.includes(text.toLowerCase())) return;
    this.place += 1;
    return text.toLowerCase();
  }

  private need(wanted: string): void {
    if (!this.take(wanted)) this.fail(wanted);
  }

  private fail(wanted: string): never {
    const { text, at } = this.next;
    throw new ExpressionError(t.sweepTable.expression.expected(wanted, text), at);
  }

  private either(depth: number): Test {
    const tests = [this.both(depth)];
    while (this.take("or", "||")) tests.push(this.both(depth));
    return any(tests);
  }

  private both(depth: number): Test {
    const tests = [this.negation(depth)];
    while (this.take("and", "&&")) tests.push(this.negation(depth));
    return all(tests);
  }

  private negation(depth: number): Test {
    if (depth > MAX_DEPTH) throw new ExpressionError(t.sweepTable.expression.tooDeep, this.next.at);
    if (this.take("not", "!")) return negate(this.negation(depth + 1));
    if (!this.take("(")) return this.comparison();
    const test = this.either(depth + 1);
    this.need(")");
    return test;
  }

  private comparison(): Test {
    const first = this.operand();
    if (this.take("in")) return this.membership(first);
    if (this.take("not")) {
      this.need("in");
      return negate(this.membership(first));
    }
    const tests = this.chain(first);
    return tests.length ? all(tests) : (row) => first(row).some(Boolean);
  }

  /** `a < b < c` means `a < b and b < c`. */
  private chain(first: Operand): Test[] {
    const tests: Test[] = [];
    for (let left = first; ; ) {
      const sign = this.take(...RELATIONS.keys());
      const relation = sign && RELATIONS.get(sign);
      if (!relation) return tests;
      const negated = sign === "!=" || (sign === "is" && this.take("not"));
      const right = this.operand();
      const test = relate(left, relation, right);
      tests.push(negated ? negate(test) : test);
      left = right;
    }
  }

  private membership(left: Operand): Test {
    this.need("[");
    const tests: Test[] = [];
    while (!this.take("]")) {
      tests.push(relate(left, equal, this.operand()));
      if (this.take(",")) continue;
      this.need("]");
      break;
    }
    return any(tests);
  }

  private operand(): Operand {
    const token = this.next;
    const { kind, text } = token;
    if (kind === "sign" || kind === "end" || (kind === "word" && KEYWORDS.test(text))) {
      this.fail(t.sweepTable.expression.operand);
    }
    this.place += 1;
    const value = constantOf(token);
    return value === undefined ? this.lookUp(token) : () => [value];
  }
}

function constantOf({ kind, text }: Token): Cell | undefined {
  if (kind === "number") return Number(text);
  if (kind === "text") return text;
  return kind === "word" ? CONSTANTS.get(text.toLowerCase()) : undefined;
}

/** Throws an ExpressionError, as `lookUp` should for a name that it does not know. */
export function parse(source: string, lookUp: (name: Token) => Operand): Test {
  return new Parser(source, lookUp).whole();
}
