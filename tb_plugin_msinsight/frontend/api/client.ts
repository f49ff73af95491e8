/** The one way to the server. Paths such as "api/runs" are relative to the plugin's own root. */
import { t } from "../strings";
import { language } from "../strings/language";

/** JSON has no non-finite numbers, so the server spells them. */
export type WireNumber = number | "NaN" | "Infinity" | "-Infinity";

/** A query. `null` and `undefined` are left out; an array repeats its key. */
export type Params = Record<string, Param | readonly Param[]>;
type Param = string | number | boolean | null | undefined;

/** The server refused the request. The message is fit to show. */
export class ApiError extends Error {}

/** The server did not answer. The shell says so once, and requests are retried when it is back. */
export class OfflineError extends Error {}

export function toNumber(value: WireNumber): number {
  return Number(value);
}

export function apiUrl(path: string, params: Params = {}): string {
  const url = new URL(path, import.meta.url);
  for (const [key, values] of Object.entries(params)) {
    for (const value of [values].flat()) {
      if (value !== null && value !== undefined) url.searchParams.append(key, String(value));
    }
  }
  return url.href;
}

export async function getJson<T>(path: string, params?: Params, signal?: AbortSignal): Promise<T> {
  return (await send(apiUrl(path, params), { signal })).json().catch(rethrowAsOffline);
}

export async function postJson<T>(path: string, params: Params, body: unknown): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  const init = { method: "POST", headers, body: JSON.stringify(body) };
  return (await send(apiUrl(path, params), init)).json();
}

/** Statuses with which a proxy reports that the server behind it is gone. */
const GATEWAY_STATUSES = [502, 503, 504];

/** `fetch` that throws an ApiError or an OfflineError unless the reply is a success. */
export async function send(url: string, init: RequestInit = {}): Promise<Response> {
  const address = new URL(url);
  if (language !== "en") address.searchParams.set("lang", language);
  const response = await fetch(address, init).catch(rethrowAsOffline);
  if (response.ok) return response;
  if (GATEWAY_STATUSES.includes(response.status)) throw new OfflineError(t.shell.noAnswer);
  const body: { error?: string } | null = await response.json().catch(() => null);
  throw new ApiError(body?.error ?? t.shell.httpError(response.status));
}

/** A broken connection, a cut-off reply and a timeout all mean the same to the user. */
function rethrowAsOffline(error: Error): never {
  throw error.name === "AbortError" ? error : new OfflineError(t.shell.noAnswer);
}
