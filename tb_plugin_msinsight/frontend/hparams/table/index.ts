import "./table.css";

export { columnTitle, StatusMark } from "./cells";
export { RunTable } from "./RunTable";
