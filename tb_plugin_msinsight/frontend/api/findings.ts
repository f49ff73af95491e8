import { getJson, type WireNumber } from "./client";

/** The gravest first. */
export const SEVERITIES = ["error", "warning", "note"] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding {
  kind: string;
  severity: Severity;
  message: string;
  remedy: string;
  evidence: Record<string, WireNumber | string | null>;
  run: string | null;
  step: number | null;
  end_step: number | null;
  tag: string | null;
  rank: number | null;
  /** The page's state that shows the evidence, for `followLink`. */
  link: Record<string, string>;
}

interface Reply {
  /** The gravest of `total`. */
  findings: Finding[];
  total: number;
  /** Whether some runs have not been looked at yet. */
  pending: boolean;
}

const MOST_LISTED = 5000;

export const getFindings = () => getJson<Reply>("api/findings", { limit: MOST_LISTED });
