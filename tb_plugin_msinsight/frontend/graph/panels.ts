import type { ComponentType } from "preact";
import { t } from "../strings";
import { ComparePanel } from "./compare/ComparePanel";
import { DetailsPanel } from "./details/DetailsPanel";
import { DtypesPanel } from "./dtypes/DtypesPanel";
import { LayersPanel } from "./layers/LayersPanel";
import { PipelinePanel } from "./pipeline/PipelinePanel";
import { SearchPanel } from "./search/SearchPanel";
import type { GraphProps } from "./state";

export interface Panel {
  /** Its name in the URL. */
  id: string;
  title: string;
  View: ComponentType<GraphProps>;
  /** Whether it needs the width of a table. */
  wide?: boolean;
}

/** The panels beside the picture, in the order of their buttons. */
export const PANELS: readonly Panel[] = [
  { id: "details", title: t.inspect.details, View: DetailsPanel },
  { id: "search", title: t.inspect.search, View: SearchPanel },
  { id: "layers", title: t.layers.title, View: LayersPanel, wide: true },
  { id: "dtypes", title: t.dtypes.title, View: DtypesPanel, wide: true },
  { id: "compare", title: t.compare.title, View: ComparePanel },
  { id: "pipeline", title: t.inspect.pipeline, View: PipelinePanel },
];
