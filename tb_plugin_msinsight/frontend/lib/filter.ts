export interface Filter {
  test(text: string): boolean;
  /** False if the pattern is no regular expression; it is then matched as plain text. */
  valid: boolean;
}

/** A case-insensitive search anywhere in a text. The empty pattern matches everything. */
export function compileFilter(pattern: string): Filter {
  try {
    const expression = new RegExp(pattern, "i");
    return { test: (text) => expression.test(text), valid: true };
  } catch {
    const needle = pattern.toLowerCase();
    return { test: (text) => text.toLowerCase().includes(needle), valid: false };
  }
}
