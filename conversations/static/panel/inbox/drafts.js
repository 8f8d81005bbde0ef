// A draft for each conversation, kept in this browser so that it outlives a reload or an ended session.

import { prefixOf } from "../stored_names.js";
import { announce, inbox } from "./page.js";

const KEPT_FOR = 14 * 24 * 3600 * 1000;
const EMPTY = { text: "", note: "", files: [], quote: null, mode: "reply" };
const nameOf = (id) => prefixOf("draft", inbox.dataset.seat) + id;
const joined = (first, second) => [first, second].filter(Boolean).join("\n");

export const hasDraft = (id) => localStorage.getItem(nameOf(id)) !== null;
export const readDraft = (id) => ({ ...EMPTY, ...JSON.parse(localStorage.getItem(nameOf(id))) });
export const deleteDraft = (id) => changeDraft(id, EMPTY);

export function changeDraft(id, changes) {
  const draft = { ...readDraft(id), ...changes, at: Date.now() };
  if (draft.text || draft.note || draft.quote || draft.files.length) localStorage.setItem(nameOf(id), JSON.stringify(draft));
  else localStorage.removeItem(nameOf(id));
  announce("drafted");
}

/** Puts earlier writing in front of what the draft holds now. */
export function addToDraft(id, earlier) {
  const { text, note, files, quote, mode } = { ...EMPTY, ...earlier };
  const draft = readDraft(id);
  changeDraft(id, { text: joined(text, draft.text), note: joined(note, draft.note), files: [...files, ...draft.files], quote: quote ?? draft.quote, mode });
}

for (const [name, stored] of Object.entries(localStorage)) {
  if (name.startsWith("draft:") && JSON.parse(stored).at < Date.now() - KEPT_FOR) localStorage.removeItem(name);
}
