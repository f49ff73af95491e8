import { getJson } from "./client";

export type Part = "steps" | "operators" | "timeline" | "communication" | "pipeline" | "memory";

export interface JobEntry {
  id: string;
  name: string;
  /** As users know it. */
  format: string;
  /** How many later jobs wrote into the same directory. */
  age: number;
  runs: string[];
  /** Changes whenever its files do. */
  version: number;
}

export interface RankOutline {
  rank: number;
  /** Why a part is absent, and how to get it. A part that is not named here is there. */
  missing: Partial<Record<Part, string>>;
  notes: string[];
}

export interface JobOutline {
  ranks: RankOutline[];
  /** How many jobs wrote into the directory before it. Only from now on are they listed. */
  earlier: number;
  notes: string[];
}

/** What every route of the tab takes. */
export type StepsQuery = {
  job: string;
  rank: number;
  /** Null for all steps. */
  step: number | null;
};

export const getJobs = (signal: AbortSignal) =>
  getJson<{ jobs: JobEntry[] }>("api/steps/jobs", {}, signal);

export const getJob = (job: string, signal: AbortSignal) =>
  getJson<JobOutline>("api/steps/job", { job }, signal);
