import { t } from "../../strings";
import type { View } from "../views";
import { Heat } from "./Heat";
import { Parallel } from "./Parallel";
import { Pareto } from "./Pareto";
import { Scatter } from "./Scatter";
import "./plots.css";
import "./views.css";

export const PLOTS: readonly View[] = [
  { id: "parallel", title: t.sweepPlots.parallel, View: Parallel },
  { id: "scatter", title: t.sweepPlots.scatter, View: Scatter },
  { id: "heatmap", title: t.sweepPlots.heatmap, View: Heat },
  { id: "pareto", title: t.sweepPlots.pareto, View: Pareto },
];
