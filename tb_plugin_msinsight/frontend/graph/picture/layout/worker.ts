import { arrange } from "./arrange";
import type { LayoutReply, LayoutRequest } from "./types";

addEventListener("message", ({ data }: MessageEvent<LayoutRequest>) => {
  postMessage({ ticket: data.ticket, arrangement: arrange(data.job) } satisfies LayoutReply);
});
