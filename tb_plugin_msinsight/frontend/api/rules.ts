import { getJson, postJson } from "./client";
import type { Severity } from "./findings";

export const ROLES = [
  "loss",
  "validation_loss",
  "validation_score",
  "learning_rate",
  "gradient_norm",
  "weight_norm",
  "throughput",
  "step_time",
  "memory",
  "ignore",
] as const;
export type Role = (typeof ROLES)[number];

export interface Threshold {
  tag: string;
  above: number | null;
  below: number | null;
  /** Null for every run. */
  run: string | null;
  severity: Severity;
}

export interface ListedThreshold extends Threshold {
  source: "page" | "file";
  /** The scalars that `tag`, which may be a pattern, stands for. */
  tags: string[];
}

export interface TagRole {
  tag: string;
  /** By its name, or by insight.yaml. */
  recognised: Role | null;
  chosen: Role | null;
}

export interface RulesEdit {
  roles?: Record<string, Role | null>;
  set_thresholds?: Threshold[];
  remove_thresholds?: Pick<Threshold, "tag" | "run">[];
}

type Reply = { thresholds: ListedThreshold[] };

export const getRules = () => getJson<Reply>("api/rules");

export const postRules = (edit: RulesEdit) => postJson<Reply>("api/rules", {}, edit);

export const getRoles = (signal: AbortSignal) =>
  getJson<{ tags: TagRole[] }>("api/rules/roles", {}, signal);
