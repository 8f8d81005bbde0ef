// Moves what was written into the outbox. Each form has a request of its own, so a note cannot become a reply.

import { toast } from "../shell.js";
import { isUploading } from "./attachments.js";
import { showDialog } from "./dialogs.js";
import { changeDraft, readDraft } from "./drafts.js";
import * as outbox from "./outbox.js";
import { $, announce, inbox, on, openId, seen, urlOf } from "./page.js";
import { post } from "./requests.js";

/** Takes the open conversation as it is now, since a dialog may be sent after the page has moved on. */
function addressed() {
  const address = { conversation: openId(), customer: $(".talk-title h2").textContent };
  const drawn = ["seen", seen()];
  return (action, fields, rest) => {
    outbox.add({ ...address, action, fields: [...fields, drawn], ...rest });
    announce("sent");
  };
}

function sendDraft(when = "") {
  const { text, files, quote } = readDraft(openId());
  if (isUploading(openId())) toast(inbox.dataset.uploading);
  if (!text.trim() && !files.length) return;
  const fields = [
    ...files.flatMap((file) => [["file_type", file.message_type], ["file_id", file.media_id]]),
    ...Object.entries({ text, when, reply_to_message_id: quote?.id ?? "" }),
  ];
  const words = [...files.map((file) => `📎 ${file.filename}`), text].join("\n").trim();
  addressed()("send", fields, { words, draft: { text, files, quote, mode: "reply" } });
  changeDraft(openId(), { text: "", files: [], quote: null });
}

on("submit", "#reply-form, #note-form, #later-form", (form, event) => event.preventDefault());
on("submit", "#reply-form", () => {
  sendDraft();
  $("#reply").focus();
});
on("submit", "#later-form", (form) => {
  form.closest("dialog").close();
  if (openId()) sendDraft(form.elements.when.value);
});
on("submit", "#note-form", () => {
  const { note } = readDraft(openId());
  if (!note.trim()) return;
  addressed()("note", [["note", note]], { words: note, draft: { note, mode: "note" } });
  changeDraft(openId(), { note: "" });
});
on("click", "[data-compose]", async (button) => {
  const [id, add] = [openId(), addressed()];
  const answer = await post(urlOf(id, button.dataset.compose)).catch((error) => toast(error.message, "error"));
  if (!answer || id !== openId()) return;
  showDialog(answer, {
    submit(fields, form) {
      const words = form.querySelector("[data-words]").innerText;
      if (form.elements.template) add("send", [], { words, template: fields });
      else add("send", fields, { words });
    },
  });
});
