import type { ComponentType } from "preact";
import { GraphTab } from "../graph/GraphTab";
import { HparamsTab } from "../hparams/HparamsTab";
import { LandscapeTab } from "../landscape/LandscapeTab";
import { MetricsTab } from "../metrics/MetricsTab";
import { OverviewTab } from "../overview/OverviewTab";
import { PrecisionTab } from "../precision/PrecisionTab";
import { StepsTab } from "../steps/StepsTab";
import { t } from "../strings";

export interface SubTab {
  /** Its name in the URL. */
  id: string;
  title: string;
  /** Rendered once there is at least one run. */
  View: ComponentType;
}

/** A new sub-tab is one line here. */
export const TABS: readonly [SubTab, ...SubTab[]] = [
  { id: "overview", title: t.overview.title, View: OverviewTab },
  { id: "metrics", title: t.metrics.title, View: MetricsTab },
  { id: "graph", title: t.graph.title, View: GraphTab },
  { id: "hparams", title: t.hparams.title, View: HparamsTab },
  { id: "steps", title: t.steps.title, View: StepsTab },
  { id: "precision", title: t.precision.title, View: PrecisionTab },
  { id: "landscape", title: t.landscape.title, View: LandscapeTab },
];
