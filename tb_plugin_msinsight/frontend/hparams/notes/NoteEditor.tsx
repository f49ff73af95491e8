import { useEffect, useRef, useState } from "preact/hooks";
import { t } from "../../strings";
import { editing, editNote, noteOf, notesError } from "./state";

/** The editor of whichever note is open, and the news that notes cannot be read or saved. */
export function Notes() {
  const run = editing.value;
  return (
    <>
      {notesError.value && (
        <p class="note-error" role="alert">
          {notesError.value}
        </p>
      )}
      {run !== undefined && <NoteEditor key={run} run={run} />}
    </>
  );
}

function splitTags(text: string): string[] {
  return text
    .split(/[,，]/)
    .map((tag) => tag.trim())
    .filter(Boolean);
}

function NoteEditor({ run }: { run: string }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [base, setBase] = useState(() => noteOf(run));
  const [text, setText] = useState(base.text);
  const [tags, setTags] = useState(base.tags.join(", "));
  const [message, setMessage] = useState("");
  useEffect(() => dialog.current?.showModal(), []);

  const save = async () => {
    const wanted = splitTags(tags);
    const saved = await editNote(run, {
      add_tags: wanted.filter((tag) => !base.tags.includes(tag)),
      remove_tags: base.tags.filter((tag) => !wanted.includes(tag)),
      ...(text !== base.text && { text, base: base.text }),
    });
    if (text === base.text || saved.text === text) return dialog.current?.close();
    setBase(saved);
    setText(saved.text);
    setTags(saved.tags.join(", "));
    setMessage(t.hparams.notes.merged);
  };
  return (
    <dialog
      ref={dialog}
      class="note-editor"
      aria-label={t.hparams.notes.edit(run)}
      onClose={() => {
        editing.value = undefined;
      }}
    >
      <h2>{run}</h2>
      <label>
        {t.hparams.notes.text}
        <textarea rows={6} value={text} onInput={(event) => setText(event.currentTarget.value)} />
      </label>
      <label>
        {t.hparams.notes.tags}
        <input type="text" value={tags} onInput={(event) => setTags(event.currentTarget.value)} />
      </label>
      <p class="note-error" role="alert">
        {message}
      </p>
      <footer>
        <button type="button" class="text-button" onClick={() => dialog.current?.close()}>
          {t.hparams.notes.cancel}
        </button>
        <button
          type="button"
          class="text-button"
          onClick={() => save().catch((error: Error) => setMessage(error.message))}
        >
          {t.hparams.notes.save}
        </button>
      </footer>
    </dialog>
  );
}
