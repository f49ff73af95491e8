import "./compare.css";

export { SideBySide } from "./SideBySide";
