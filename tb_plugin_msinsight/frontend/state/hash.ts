/** Insight's part of TensorBoard's hash: `#insight&p.insight.key=value&...`. */

const TAB = "insight";
const PREFIX = `p.${TAB}.`;

function hashParts(): string[] {
  return parent.location.hash.slice(1).split("&").filter(Boolean);
}

/** False while the hash names another of TensorBoard's tabs. */
export function isActiveTab(): boolean {
  return (hashParts().find((part) => !part.includes("=")) ?? TAB) === TAB;
}

export function readHash(): Map<string, string> {
  const entries = new Map<string, string>();
  for (const part of hashParts()) {
    const split = part.indexOf("=");
    if (!part.startsWith(PREFIX) || split < 0) continue;
    try {
      const key = decodeURIComponent(part.slice(PREFIX.length, split));
      entries.set(key, decodeURIComponent(part.slice(split + 1)));
    } catch {
      // A link that was cut inside an escape loses that one setting.
    }
  }
  return entries;
}

/** Keeps the present view in the history, for the back button to return to. */
export function pushHistory(): void {
  parent.history.pushState(parent.history.state, "", parent.location.href);
}

/** Replaces Insight's entries and keeps everyone else's. Adds nothing to the history. */
export function writeHash(entries: ReadonlyMap<string, string>): void {
  const foreign = hashParts().filter((part) => part !== TAB && !part.startsWith(PREFIX));
  const own = [...entries].map(([key, value]) => `${PREFIX}${quote(key)}=${quote(value)}`);
  const url = new URL(parent.location.href);
  url.hash = [TAB, ...foreign, ...own].join("&");
  if (url.href !== parent.location.href) parent.history.replaceState(parent.history.state, "", url);
}

/** Escapes text, but leaves the separators that are common in tags readable. */
function quote(text: string): string {
  const wellFormed = text.replace(/\p{Surrogate}/gu, "\ufffd");
  return encodeURIComponent(wellFormed).replace(/%2F|%2C|%3A/g, decodeURIComponent);
}
