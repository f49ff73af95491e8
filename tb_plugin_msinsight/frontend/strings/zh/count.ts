const numbers = new Intl.NumberFormat("zh-CN");

/** `1,200`, or with a measure word and its noun `1,200 个算子`. */
export function count(value: number, noun?: string): string {
  const number = numbers.format(value);
  return noun ? `${number} ${noun}` : number;
}
