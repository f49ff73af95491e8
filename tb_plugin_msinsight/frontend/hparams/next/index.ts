export { NextView } from "./NextView";
