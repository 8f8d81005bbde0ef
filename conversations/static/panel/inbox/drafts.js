// A draft for each conversation, kept in this browser so that it outlives a reload or an ended session.
// Its key makes sending it twice harmless, and changes whenever its content does.

import { draftName, PREFIX } from "../draft_names.js";
import { announce, inbox } from "./page.js";

const KEPT_FOR = 14 * 24 * 3600 * 1000;
const nameOf = (id) => draftName(inbox.dataset.seat, id);

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
export const joined = (first, second) => [first, second].filter(Boolean).join("\n");
export const hasDraft = (id) => localStorage.getItem(nameOf(id)) !== null;

export function readDraft(id) {
  return { text: "", note: "", files: [], quote: null, key: newKey(), ...JSON.parse(localStorage.getItem(nameOf(id))) };
}

export function changeDraft(id, changes) {
  const draft = { ...readDraft(id), ...changes, at: Date.now() };
  if (draft.text || draft.note || draft.quote || draft.files.length) localStorage.setItem(nameOf(id), JSON.stringify(draft));
  else localStorage.removeItem(nameOf(id));
  announce("drafted");
}

for (const [name, stored] of Object.entries(localStorage)) {
  if (name.startsWith(PREFIX) && JSON.parse(stored).at < Date.now() - KEPT_FOR) localStorage.removeItem(name);
}
