import type { ComponentType } from "preact";

export interface View {
  /** Its name in the URL. */
  id: string;
  title: string;
  View: ComponentType;
}

/** Above the table: parallel, scatter, heatmap, pareto, curves, compare, importance, next. */
export const VIEWS: readonly View[] = [];
