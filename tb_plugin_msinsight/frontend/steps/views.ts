import type { ComponentType } from "preact";
import type { Part } from "../api/steps";
import { t } from "../strings";
import { CompareView } from "./compare/CompareView";
import { FlameView } from "./flame/FlameView";
import { MemoryView } from "./memory/MemoryView";
import { OperatorsView } from "./operators/OperatorsView";
import { PipelineView } from "./pipeline/PipelineView";
import { RanksView } from "./ranks/RanksView";
import type { StepsProps } from "./state";
import { SummaryView } from "./summary/SummaryView";
import { TimelineView } from "./timeline/TimelineView";

export interface View {
  /** Its name in the URL. */
  id: string;
  title: string;
  /** Where the rank lacks this part, the reason shows in the view's place. */
  needs?: Part;
  View: ComponentType<StepsProps>;
}

/** In this order: summary, operators, timeline, flame, pipeline, memory, ranks, compare. */
export const VIEWS: readonly View[] = [
  { id: "summary", title: t.stepSummary.title, View: SummaryView },
  { id: "operators", title: t.stepOperators.title, needs: "operators", View: OperatorsView },
  { id: "timeline", title: t.timeline.title, needs: "timeline", View: TimelineView },
  { id: "flame", title: t.stepFlame.title, needs: "operators", View: FlameView },
  { id: "pipeline", title: t.stepPipeline.title, View: PipelineView },
  { id: "memory", title: t.stepMemory.title, needs: "memory", View: MemoryView },
  { id: "ranks", title: t.stepRanks.title, View: RanksView },
  { id: "compare", title: t.stepCompare.title, View: CompareView },
];
