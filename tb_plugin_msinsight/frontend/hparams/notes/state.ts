import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { OfflineError } from "../../api/client";
import { type Edit, getNotes, type Note, postEdit } from "../../api/notes";

const POLL_MS = 5000;
const BLANK: Note = { star: false, tags: [], text: "" };

const notes = signal<ReadonlyMap<string, Note>>(new Map());
/** Why the notes could not be read, or the last star not saved. */
export const notesError = signal<string | undefined>(undefined);
/** The run whose note is open in the editor. */
export const editing = signal<string | undefined>(undefined);
let edits = 0;

export const noteOf = (run: string): Note => notes.value.get(run) ?? BLANK;

export async function editNote(run: string, edit: Edit): Promise<Note> {
  const note = await postEdit(run, edit);
  edits += 1;
  notes.value = new Map(notes.value).set(run, note);
  return note;
}

export function reportError(error: Error): void {
  if (error.name !== "AbortError") notesError.value = error.message;
}

/** Loads the notes, and follows what others write. */
export function useNotes(): void {
  useEffect(() => {
    const controller = new AbortController();
    const load = async () => {
      const before = edits;
      try {
        const fresh = await getNotes(controller.signal);
        const changed = JSON.stringify([...fresh]) !== JSON.stringify([...notes.value]);
        // A reply that was overtaken by an edit of ours would undo it on the page.
        if (changed && before === edits) notes.value = fresh;
        notesError.value = undefined;
      } catch (error) {
        if (!(error instanceof OfflineError)) reportError(error as Error);
      }
    };
    load();
    const timer = setInterval(() => document.hidden || load(), POLL_MS);
    return () => {
      controller.abort();
      clearInterval(timer);
    };
  }, []);
}
