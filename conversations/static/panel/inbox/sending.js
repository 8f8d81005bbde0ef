// Sending a draft. The box empties at once, and whatever the server does not take goes back into it.

import { toast } from "../shell.js";
import { isUploading } from "./attachments.js";
import { showDialog } from "./dialogs.js";
import { changeDraft, joined, newKey, readDraft } from "./drafts.js";
import { $, inbox, on, openId, post, refresh, urlOf } from "./page.js";
import { toEnd } from "./thread.js";

const MAX_CAPTION = 1024;
let queue = Promise.resolve(); // One request at a time keeps the order in which they were written
let unfinished = 0;

function inTurn(work) {
  unfinished += 1;
  queue = queue.then(work).catch((error) => toast(error.message, "error")).finally(() => (unfinished -= 1));
}

/** The draft's first message, and what is left of it. Text goes as the last file's caption if it can. */
function split({ text, files: [file, ...files], quote, key }) {
  const quoting = { reply_to_message_id: quote?.id ?? "" };
  if (!file) return [{ text, ...quoting, idempotency_key: key }, { text: "", files, key }];
  const isCaption = !files.length && text.length <= MAX_CAPTION && !["audio", "sticker"].includes(file.message_type);
  const fields = { ...file, ...quoting, caption: isCaption ? text : "", idempotency_key: `${key}-${file.media_id}` };
  return [fields, { text: isCaption ? "" : text, files, key }];
}

const isEmpty = (draft) => !draft.text.trim() && !draft.files.length;

/** False when the window is closed: the template dialog then has the message, and calls `sent` if it goes. */
async function send(id, fields, sent) {
  const response = await post(urlOf(id, "send"), fields);
  if (response.status !== 204) showDialog(await response.text(), sent);
  else if (id === openId()) toEnd();
  refresh();
  return response.status === 204;
}

function sendDraft(extra = {}) {
  const id = openId();
  let left = readDraft(id);
  if (isUploading(id)) return toast(inbox.dataset.uploading);
  if (isEmpty(left)) return;
  changeDraft(id, { text: "", files: [], quote: null, key: newKey() });
  inTurn(async () => {
    try {
      while (!isEmpty(left)) {
        const [fields, rest] = split(left);
        if (!(await send(id, { ...fields, ...extra }, () => takeOut(id, fields)))) break;
        left = rest;
      }
    } finally {
      if (!isEmpty(left)) putBack(id, left);
    }
  });
}

function putBack(id, { text, files, quote, key }) {
  const since = readDraft(id);
  const restored = { text: joined(text, since.text), files: [...files, ...since.files], quote: quote ?? since.quote };
  changeDraft(id, { ...restored, key: isEmpty(since) ? key : newKey() });
}

function takeOut(id, sent) {
  const { text, files } = readDraft(id);
  const rest = text.replace(sent.text ?? sent.caption, "").trim();
  changeDraft(id, { text: rest, files: files.filter((file) => file.media_id !== sent.media_id), quote: null, key: newKey() });
}

on("submit", "#reply-form, #note-form, #later-form, #location-form", (form, event) => event.preventDefault());
on("submit", "#reply-form", () => {
  sendDraft();
  $("#reply").focus();
});
on("submit", "#later-form", (form) => {
  form.closest("dialog").close();
  sendDraft({ when: form.elements.when.value });
});
on("input", "#location-form", (form) => (form.dataset.idempotencyKey = newKey()));
on("submit", "#location-form", (form) => {
  const [id, fields] = [openId(), { ...Object.fromEntries(new FormData(form)), idempotency_key: form.dataset.idempotencyKey }];
  inTurn(async () => {
    await send(id, { ...fields, message_type: "location" });
    form.closest("dialog").close();
    form.reset();
  });
});
on("submit", "#note-form", () => {
  const id = openId();
  const { note } = readDraft(id);
  if (!note.trim()) return;
  changeDraft(id, { note: "" });
  inTurn(async () => {
    await post(urlOf(id, "note"), { note }).catch((error) => {
      changeDraft(id, { note: joined(note, readDraft(id).note) });
      throw error;
    });
    toEnd();
    refresh();
  });
});
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
