import type { ComponentType } from "preact";
import { t } from "../strings";
import { SideBySide } from "./compare";
import { Curves } from "./curves";
import { ImportanceView } from "./importance";
import { NextView } from "./next";
import { PLOTS } from "./plots";

export interface View {
  /** Its name in the URL. */
  id: string;
  title: string;
  View: ComponentType;
}

/** Above the table: parallel, scatter, heatmap, pareto, curves, compare, importance, next. */
export const VIEWS: readonly View[] = [
  ...PLOTS,
  { id: "curves", title: t.sweepTable.curves.title, View: Curves },
  { id: "compare", title: t.sweepTable.compare.title, View: SideBySide },
  { id: "importance", title: t.advice.importance, View: ImportanceView },
  { id: "next", title: t.advice.next, View: NextView },
];
