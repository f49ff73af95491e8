/** The page's language. It is settled when the page loads, so texts can be read at any time. */
import { readHash, writeHash } from "../state/hash";

/** Each language's name for itself. */
export const LANGUAGES = { en: "English", zh: "中文" };
export type Language = keyof typeof LANGUAGES;

const URL_KEY = "lang";
const STORAGE_KEY = "insight.language";

/** A report is written in one. The tab follows the link, the last choice, then the browser. */
export const language: Language =
  [document.documentElement.lang, readHash().get(URL_KEY), stored(), ...navigator.languages]
    .map((tag) => tag?.toLowerCase().split(/[-_]/)[0] ?? "")
    .find((code): code is Language => Object.hasOwn(LANGUAGES, code)) ?? "en";

/** Takes effect with the next load. It stays out of the URL, so a link opens in its reader's. */
export function rememberLanguage(choice: Language): void {
  const entries = readHash();
  entries.delete(URL_KEY);
  try {
    localStorage.setItem(STORAGE_KEY, choice);
  } catch {
    entries.set(URL_KEY, choice); // Storage is forbidden or full.
  }
  writeHash(entries);
}

function stored(): string | null {
  try {
    return localStorage.getItem(STORAGE_KEY);
  } catch {
    return null;
  }
}
