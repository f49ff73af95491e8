import type { Note } from "./notes";

export function Notes({ notes }: { notes: Note[] }) {
  return (
    <p>
      {notes.map(({ text, hint, alarm, onClick }, index) =>
        onClick ? (
          <button key={index} type="button" title={hint} onClick={onClick}>
            {text}
          </button>
        ) : (
          <span key={index} title={hint} class={alarm ? "chart-alarm" : undefined}>
            {text}
          </span>
        ),
      )}
    </p>
  );
}
