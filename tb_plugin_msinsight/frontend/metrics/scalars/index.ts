import "./scalars.css";

export { CombinedCharts, ScalarCard } from "./cards";
export { ScalarSettings } from "./ScalarSettings";
