import "./heatmap.css";

export { type Cell, cellAfterKey } from "./cells";
export { type ColorScale, scaleFor } from "./colors";
export { HeatMap } from "./HeatMap";
export { Probe } from "./Probe";
