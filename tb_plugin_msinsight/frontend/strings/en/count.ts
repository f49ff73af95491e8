const numbers = new Intl.NumberFormat("en");

/** `1,200`, or with a noun `1 run` and `1,200 runs`. */
export function count(value: number, noun?: string): string {
  const number = numbers.format(value);
  return noun ? `${number} ${noun}${value === 1 ? "" : "s"}` : number;
}
