import type { ComponentType } from "preact";
import { t } from "../strings";
import { DivergenceView } from "./divergence/DivergenceView";
import { ExploreView } from "./explore/ExploreView";
import { SetupView } from "./setup/SetupView";
import type { PrecisionProps } from "./state";
import { TensorsView } from "./tensors/TensorsView";

export interface View {
  /** Its name in the URL. */
  id: string;
  title: string;
  /** Without it, the view is not offered. */
  needs: "two dumps" | "a dump" | "nothing";
  View: ComponentType<PrecisionProps>;
}

/** In this order: divergence, explore, tensors, setup. The first on offer shows at first. */
export const VIEWS: readonly View[] = [
  { id: "divergence", title: t.divergence.title, needs: "two dumps", View: DivergenceView },
  { id: "explore", title: t.explore.title, needs: "a dump", View: ExploreView },
  { id: "tensors", title: t.dumpTensors.title, needs: "a dump", View: TensorsView },
  { id: "setup", title: t.setup.title, needs: "nothing", View: SetupView },
];
