/** What `msinsight report` wrote into the file. */
import type { WireNumber } from "../api/client";
import type { Finding, Severity } from "../api/findings";
import type { Status } from "../api/hparams";
import type { Threshold } from "../api/rules";
import type { Problem } from "../api/runs";
import type { Curve } from "../api/scalars";
import type { Bars, Summary } from "../api/stepSummary";

export interface PlacedFinding extends Finding {
  /** The position of the chart that shows it, and the steps to zoom to. */
  chart: number | null;
  span: [number, number] | null;
  /** The position of the job that it is about. */
  job: number | null;
}

export interface ChartData {
  tag: string;
  runs: string[];
  /** How many runs have the tag, drawn or not. */
  holders: number;
  thresholds: Threshold[];
}

export interface SettingsData {
  metrics: string[];
  /** The hyperparameters that differ. */
  names: string[];
  rows: { run: string; status: Status; scores: (WireNumber | null)[]; values: (string | null)[] }[];
  shared: [name: string, value: string][];
}

export interface JobData extends Omit<Summary, "findings"> {
  name: string;
  format: string;
  rank: number | null;
  ranks: number;
  notes: string[];
  bars: Bars | null;
}

interface ReportData {
  version: number;
  insight: string;
  title: string;
  /** Seconds since 1970. */
  made: number;
  runs: number;
  smoothing: number;
  severities: Partial<Record<Severity, number>>;
  findings: PlacedFinding[];
  charts: ChartData[];
  /** For each chart, those of its runs. */
  curves: Curve[][];
  settings: SettingsData;
  jobs: JobData[];
  problems: Problem[];
  left_out: string[];
}

export const report: ReportData = JSON.parse(
  document.getElementById("report-data")?.textContent ?? "",
);
