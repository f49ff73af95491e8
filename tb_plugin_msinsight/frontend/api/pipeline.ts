import { getJson } from "./client";

export type Value = boolean | number | string | null | Value[] | { [key: string]: Value };
export type Arguments = Record<string, Value>;

/** A transform or a sampler. */
export interface Operation {
  name: string;
  arguments: Arguments;
  /** The operations that it wraps. */
  parts: Operation[];
}

export interface Stage {
  name: string;
  arguments: Arguments;
  /** Positions of earlier stages. */
  inputs: number[];
  sampler: Operation | null;
  transforms: Operation[];
}

/** The names of the runs that record a pipeline. */
export async function getPipelineRuns(signal?: AbortSignal): Promise<string[]> {
  return (await getJson<{ runs: string[] }>("api/pipelines", {}, signal)).runs;
}

/** Each stage after its inputs, a branch at a time; none if the run records no pipeline. */
export async function getPipeline(run: string, signal?: AbortSignal): Promise<Stage[]> {
  return (await getJson<{ stages: Stage[] }>("api/pipeline", { run }, signal)).stages;
}
