/** What the page takes from the TensorBoard around it. */
import { apiUrl } from "../api/client";
import { requestRefresh } from "../api/runs";
import { poll } from "../state/server";

/** Settles once the styles apply, so that nothing is measured or drawn without them. */
export function loadStylesheet(): Promise<unknown> {
  const link = document.createElement("link");
  link.rel = "stylesheet";
  link.href = apiUrl("index.css");
  return new Promise((resolve) => {
    link.onload = link.onerror = resolve;
    document.head.append(link);
  });
}

/** Declares TensorBoard's fonts here too, at addresses that hold under `--path_prefix`. */
export function borrowFonts(): void {
  const root = apiUrl("../../../");
  const style = document.createElement("style");
  style.textContent = [...parent.document.querySelectorAll("style")]
    .flatMap((element) => [...(element.sheet?.cssRules ?? [])])
    .map((rule) => rule.cssText)
    .filter((text) => text.startsWith("@font-face") && text.includes("font-roboto/"))
    .map((text) => text.replace(/url\("[^"]*font-roboto\//, () => `url("${root}font-roboto/`))
    .join("\n");
  document.head.append(style);
}

/** Makes TensorBoard's reload button, and its timer, look at the disk at once. */
export function followReloadButton(): void {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }: MessageEvent<string>) => {
    const { type, id, isReply }: { type: string; id: number; isReply: boolean } = JSON.parse(data);
    if (isReply) return;
    // TensorBoard holds on to each message until it is answered.
    port1.postMessage(JSON.stringify({ type, id, payload: null, error: null, isReply: true }));
    if (type === "experimental.DataReloaded") requestRefresh().then(poll, poll);
  };
  parent.postMessage("experimental.bootstrap", "*", [port2]);
}
