/** What the views of the Precision tab share. */
import type { PrecisionQuery, Sources } from "../api/precision";
import { stringCodec, urlSignal, wholeOrNullCodec } from "../state/url";

/** Empty to have one chosen; NO_RUN to look at b alone. */
export const runA = urlSignal("dumpA", "", stringCodec);
export const NO_RUN = "/";
export const runB = urlSignal("dumpB", "", stringCodec);
export const dumpStep = urlSignal("dumpStep", null, wholeOrNullCodec);
export const dumpRank = urlSignal("dumpRank", null, wholeOrNullCodec);
export const tolerance = urlSignal("tolerance", "", stringCodec);
/** The key of the chosen entry: in b, or in a if b lacks it. Empty for the first divergence. */
export const chosenEntry = urlSignal("entry", "", stringCodec);
export const chosenView = urlSignal("precisionView", "", stringCodec);

/** A view asks again when a field of `query`, or `version`, changes. */
export interface PrecisionProps {
  query: PrecisionQuery;
  version: string;
  sources: Sources;
}
