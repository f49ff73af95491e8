import { apiUrl } from "../../../api/client";
import { t } from "../../../strings";
import type { Arrangement, Job, LayoutReply, LayoutRequest } from "./types";

const waiting = new Map<number, { resolve(done: Arrangement): void; reject(why: Error): void }>();
let tickets = 0;
let worker: Worker | undefined;

function start(): Worker {
  const started = new Worker(apiUrl("static/layout.js"), { type: "module" });
  started.onmessage = ({ data }: MessageEvent<LayoutReply>) => {
    waiting.get(data.ticket)?.resolve(data.arrangement);
    waiting.delete(data.ticket);
  };
  // The next job starts another worker.
  started.onerror = () => {
    started.terminate();
    worker = undefined;
    for (const { reject } of waiting.values()) reject(new Error(t.picture.layoutFailed));
    waiting.clear();
  };
  return started;
}

export function arrangeInWorker(job: Job): Promise<Arrangement> {
  return new Promise((resolve, reject) => {
    worker ??= start();
    waiting.set(++tickets, { resolve, reject });
    worker.postMessage({ ticket: tickets, job } satisfies LayoutRequest);
  });
}
