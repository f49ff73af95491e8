import "./notes.css";

export { NoteCell, StarCell } from "./cells";
export { Notes } from "./NoteEditor";
export { noteOf, useNotes } from "./state";
