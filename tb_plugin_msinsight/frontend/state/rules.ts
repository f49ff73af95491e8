/** Users' thresholds, and changes to their rules. */
import { getRules, type ListedThreshold, postRules, type RulesEdit } from "../api/rules";
import { liveReply } from "./live";
import { poll } from "./server";

const reply = liveReply(getRules);

export function thresholdsOn(tags: readonly string[]): ListedThreshold[] {
  const all = reply.data.value?.thresholds ?? [];
  return all.filter((threshold) => tags.some((tag) => threshold.tags.includes(tag)));
}

/** Resolves to why it failed, if it did. */
export async function changeRules(edit: RulesEdit): Promise<string | undefined> {
  try {
    reply.data.value = await postRules(edit);
  } catch (error) {
    return (error as Error).message;
  }
  void poll();
  return undefined;
}
