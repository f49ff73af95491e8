import "./text.css";

export { TextCard } from "./TextCard";
