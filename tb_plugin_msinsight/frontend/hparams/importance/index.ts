export { ImportanceView } from "./ImportanceView";
