/** What the views of the Step timing tab share. */
import type { JobEntry, JobOutline, StepsQuery } from "../api/steps";
import { stringCodec, urlSignal, wholeOrNullCodec } from "../state/url";

export const chosenJob = urlSignal("job", "", stringCodec);
/** Null for the job's first. */
export const chosenRank = urlSignal("rank", null, wholeOrNullCodec);
/** Null for all steps. */
export const chosenStep = urlSignal("step", null, wholeOrNullCodec);
export const chosenView = urlSignal("stepsView", "summary", stringCodec);

/** A view asks again when a field of `query`, or `job.version`, changes. */
export interface StepsProps {
  query: StepsQuery;
  job: JobEntry;
  outline: JobOutline;
  /** All that the log directory holds. */
  jobs: readonly JobEntry[];
}
