import { t } from "../../strings";
import { editing, editNote, noteOf, reportError } from "./state";

export function StarCell({ run }: { run: string }) {
  const { star } = noteOf(run);
  return (
    <button
      type="button"
      class="note-star"
      aria-label={t.hparams.notes.star(run)}
      aria-pressed={star}
      onClick={(event) => {
        event.stopPropagation();
        editNote(run, { star: !star }).catch(reportError);
      }}
    >
      {star ? "★" : "☆"}
    </button>
  );
}

export function NoteCell({ run }: { run: string }) {
  const { tags, text } = noteOf(run);
  return (
    <button
      type="button"
      class="note-cell"
      aria-label={t.hparams.notes.edit(run)}
      title={text}
      onClick={(event) => {
        event.stopPropagation();
        editing.value = run;
      }}
    >
      {tags.map((tag) => (
        <span key={tag} class="badge">
          {tag}
        </span>
      ))}
      {text}
      {!text && !tags.length && <span class="note-blank">{t.hparams.notes.add}</span>}
    </button>
  );
}
