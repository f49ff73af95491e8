import "./scalars.css";

export { ChartCard } from "./ChartCard";
export { CombinedCharts, ScalarCard } from "./cards";
export { ScalarSettings } from "./ScalarSettings";
