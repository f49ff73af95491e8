import "./histograms.css";

export { HistogramCard } from "./HistogramCard";
export { HistogramSettings } from "./settings";
