/** How values are spelt in the URL. */

export interface Codec<T> {
  encode(value: T): string;
  /** `undefined` for text that is no such value: anyone can edit a URL. */
  decode(text: string): T | undefined;
}

export const stringCodec: Codec<string> = { encode: (value) => value, decode: (text) => text };

export const booleanCodec: Codec<boolean> = {
  encode: (value) => (value ? "1" : "0"),
  decode: (text) => (text === "1" ? true : text === "0" ? false : undefined),
};

export function numberCodec(min = -Number.MAX_VALUE, max = Number.MAX_VALUE): Codec<number> {
  return {
    encode: String,
    decode(text) {
      const value = Number(text);
      return text.trim() !== "" && value >= min && value <= max ? value : undefined;
    },
  };
}

export const wholeOrNullCodec: Codec<number | null> = {
  encode: (value) => (value === null ? "" : String(value)),
  decode: (text) => (/^-?\d+$/.test(text) ? Number(text) : undefined),
};

export function enumCodec<const T extends string>(values: readonly T[]): Codec<T> {
  return { encode: (value) => value, decode: (text) => values.find((value) => value === text) };
}

/** Any strings, joined by commas. Inside an item `~1` is a comma and `~0` a tilde. */
export const listCodec: Codec<readonly string[]> = {
  encode: (items) =>
    items.map((item) => item.replaceAll("~", "~0").replaceAll(",", "~1") || "~").join(","),
  decode: (text) =>
    (text ? text.split(",") : []).map((item) =>
      item === "~" ? "" : item.replaceAll("~1", ",").replaceAll("~0", "~"),
    ),
};

export function jsonCodec<T>(isValid: (value: unknown) => value is T): Codec<T> {
  return {
    encode: (value) => JSON.stringify(value),
    decode(text) {
      try {
        const value: unknown = JSON.parse(text);
        return isValid(value) ? value : undefined;
      } catch {
        return undefined;
      }
    },
  };
}
