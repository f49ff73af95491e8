/** A suggestion's values as text to paste elsewhere. */
type Values = Record<string, unknown>;

export const spell = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value);

/** One word to a POSIX shell, whatever it holds. */
const quoted = (word: string) =>
  /^[\w.,:=+/@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export const FORMATS = {
  json: (values: Values) => JSON.stringify(values),
  flags: (values: Values) =>
    Object.entries(values)
      .map(([name, value]) => quoted(`--${name}=${spell(value)}`))
      .join(" "),
};
