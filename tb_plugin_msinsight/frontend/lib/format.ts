/** Numbers and times as the page shows them. */
import { t } from "../strings";

/** `digits` significant digits; an exponent for very large and very small values. */
export function formatNumber(value: number, digits = 5): string {
  if (Number.isNaN(value)) return t.shell.nan;
  if (!Number.isFinite(value)) return value > 0 ? t.shell.infinity : t.shell.minusInfinity;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) {
    return value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  }
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

const integers = new Intl.NumberFormat(t.locale, { maximumFractionDigits: 0 });

/** A step or a count, with thousands separated. */
export function formatInteger(value: number): string {
  return integers.format(value);
}

const percents = (minimumFractionDigits: number, maximumFractionDigits: number) =>
  new Intl.NumberFormat(t.locale, {
    style: "percent",
    minimumFractionDigits,
    maximumFractionDigits,
  }).format;

/** A share of 1: `12.5%`, `40%`. */
export const formatPercent = percents(0, 1);
/** For columns: `12.5%`, `40.0%`. */
export const formatAlignedPercent = percents(1, 1);
/** For estimates: `13%`, `40%`. */
export const formatWholePercent = percents(0, 0);

export function formatBytes(bytes: number): string {
  const units = t.shell.byteUnits;
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${formatNumber(bytes / 1000 ** power, 3)} ${units[power]}`;
}

/** The power of 1,024 in which an amount of memory is under 1,000. */
export function memoryPower(bytes: number): number {
  const power = Math.ceil(Math.log2(Math.max(bytes, 1) / 999.5) / 10);
  return Math.min(Math.max(power, 0), t.shell.memoryUnits.length - 1);
}

/** In binary units, as devices and frameworks state it. */
export function formatMemory(bytes: number): string {
  const power = memoryPower(bytes);
  return `${formatNumber(bytes / 1024 ** power, 3)} ${t.shell.memoryUnits[power]}`;
}

/** Seconds since 1970 as local `2025-03-01 14:05:09`. */
export function formatTime(seconds: number): string {
  const date = new Date(seconds * 1000);
  if (Number.isNaN(date.getTime())) return formatNumber(seconds);
  const join = (separator: string, ...parts: number[]) =>
    parts.map((part) => String(part).padStart(2, "0")).join(separator);
  const day = join("-", date.getFullYear(), date.getMonth() + 1, date.getDate());
  return `${day} ${join(":", date.getHours(), date.getMinutes(), date.getSeconds())}`;
}

/** For columns: `2025-03-01 14:05`. */
export const formatMinute = (seconds: number) => formatTime(seconds).replace(/:\d\d$/, "");

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

/** A length of time in its two largest units: `2h 5m`, `12.3s`. */
export function formatDuration(seconds: number): string {
  if (seconds < 0) return `-${formatDuration(-seconds)}`;
  const names = t.shell.timeUnits;
  if (seconds < 60 || !Number.isFinite(seconds)) return formatNumber(seconds, 3) + names.second;
  const whole = Math.round(seconds);
  const first = UNITS.findIndex(([, size]) => whole >= size);
  let rest = whole;
  const parts = UNITS.slice(first, first + 2).map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count > 0 ? `${count}${names[unit]}` : "";
  });
  return parts.join(" ").trim();
}

const relative = new Intl.RelativeTimeFormat(t.locale);

/** `5 minutes ago`; the date and time for what is over a month old or in the future. */
export function formatAgo(seconds: number, now: number): string {
  const age = now - seconds;
  if (Math.abs(age) < 60) return t.shell.justNow;
  const unit = UNITS.find(([, size]) => age >= size);
  if (!unit || age > 30 * 86_400) return formatMinute(seconds);
  return relative.format(-Math.floor(age / unit[1]), unit[0]);
}

/** A length of time given in microseconds, to three digits: `48 µs`, `1.25 ms`, `3.1 s`. */
export function formatMicroseconds(value: number): string {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  const [scale, unit] = size >= 999_500 ? [1e6, "s"] : size >= 999.5 ? [1e3, "ms"] : [1, "µs"];
  return `${Number((value / scale).toPrecision(3))} ${unit}`;
}
