// The text boxes. A reply and a note have a box each, and a draft remembers which was in use.

import { showAttachments } from "./attachments.js";
import { addToDraft, changeDraft, readDraft } from "./drafts.js";
import { $, $$, hasKeyboard, on, openId, urlOf } from "./page.js";
import { post } from "./requests.js";

const TYPING_RENEWED_EVERY = 8000;
let typing = null; // The conversation in which colleagues were last told that we are writing, and when

function showDraft() {
  if (!openId()) return;
  const draft = readDraft(openId());
  for (const [box, text] of [[$("#reply"), draft.text], [$("#note"), draft.note]]) {
    if (box.value !== text) box.value = text;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  }
  for (const button of $$(".needs-draft")) button.disabled = !draft.text.trim() && !draft.files.length;
  $("#quoting").hidden = !draft.quote;
  $("#quoting span").textContent = draft.quote?.words ?? "";
  showAttachments(draft.files);
  if (!draft.text) stopTyping();
}

function startTyping() {
  if (typing?.id === openId() && Date.now() - typing.at < TYPING_RENEWED_EVERY) return;
  typing = { id: openId(), at: Date.now() };
  typing.told = tellColleagues(typing.id, true);
}

function stopTyping() {
  const { id, told } = typing ?? {};
  told?.then(() => tellColleagues(id, false));
  typing = null;
}

const tellColleagues = (id, isTyping) => post(urlOf(id, "typing"), { typing: isTyping }).catch(() => {});

function showMode(mode) {
  $("#composer").dataset.mode = mode;
  for (const button of $$(".modes button")) button.setAttribute("aria-pressed", button.dataset.mode === mode);
  showDraft();
}

/** Puts the focus in the box, changing to the other one if a mode is given. */
function write(mode = $("#composer").dataset.mode) {
  changeDraft(openId(), { mode });
  showMode(mode);
  $(`#${mode}`).focus();
}

on("input", "#reply", (box) => {
  changeDraft(openId(), { text: box.value, mode: "reply" });
  if (box.value) startTyping();
});
on("input", "#note", (box) => changeDraft(openId(), { note: box.value, mode: "note" }));
on("click", ".quote-it, #quoting button", ({ value, dataset }) => {
  changeDraft(openId(), { quote: value ? { id: value, words: dataset.words } : null });
  write("reply");
});
on("click", ".rewrite", ({ value }) => {
  addToDraft(openId(), { text: value });
  write("reply");
});
on("click", ".modes button", (button) => write(button.dataset.mode));
on("keydown", ".composer textarea", (box, event) => {
  // A phone's keyboard has no Shift+Enter, so there Enter starts a line.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.defaultPrevented || !hasKeyboard()) return;
  event.preventDefault();
  if (!event.repeat) box.form.requestSubmit(); // A key that is held down may have opened this conversation.
});
document.addEventListener("drafted", showDraft);
addEventListener("storage", showDraft); // Another tab
document.addEventListener("write", ({ detail }) => openId() && write(detail?.mode));
document.addEventListener("opened", ({ detail }) => {
  stopTyping();
  if (!openId()) return;
  const { mode, text, note } = readDraft(openId());
  showMode(note && (mode === "note" || !text) ? "note" : "reply");
  if (detail?.write) write();
});
