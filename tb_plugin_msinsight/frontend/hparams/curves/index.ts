import "./curves.css";

export { Curves } from "./Curves";
