import { getJson, postJson } from "./client";

export interface Note {
  star: boolean;
  tags: string[];
  text: string;
}

/** If the text is no longer `base`, the server keeps both versions. */
export interface Edit {
  star?: boolean;
  add_tags?: string[];
  remove_tags?: string[];
  text?: string;
  base?: string;
}

export async function getNotes(signal: AbortSignal): Promise<Map<string, Note>> {
  const reply = await getJson<{ notes: Record<string, Note> }>("api/notes", {}, signal);
  return new Map(Object.entries(reply.notes));
}

export const postEdit = (run: string, edit: Edit) => postJson<Note>("api/notes", { run }, edit);
