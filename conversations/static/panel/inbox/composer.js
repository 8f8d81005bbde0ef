// The text boxes. A reply and a note have a box and a request each, so one cannot turn into the other.

import { showAttachments } from "./attachments.js";
import { changeDraft, joined, newKey, readDraft } from "./drafts.js";
import { $, $$, hasKeyboard, on, openId, post, urlOf } from "./page.js";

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

function setMode(mode) {
  $("#composer").dataset.mode = mode;
  for (const button of $$(".modes button")) button.ariaPressed = String(button.dataset.mode === mode);
  showDraft();
  $(`#${mode}`).focus();
}

on("input", "#reply", (box) => {
  changeDraft(openId(), { text: box.value, key: newKey() });
  if (box.value) startTyping();
});
on("input", "#note", (box) => changeDraft(openId(), { note: box.value }));
on("click", ".quote-it, #quoting button", ({ value, dataset }) => {
  changeDraft(openId(), { quote: value ? { id: value, words: dataset.words } : null, key: newKey() });
  setMode("reply");
});
on("click", ".rewrite", ({ value }) => {
  changeDraft(openId(), { text: joined(readDraft(openId()).text, value), key: newKey() });
  setMode("reply");
});
on("click", ".modes button", (button) => setMode(button.dataset.mode));
on("keydown", ".composer textarea", (box, event) => {
  // A phone's keyboard has no Shift+Enter, so there Enter starts a line.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.defaultPrevented || !hasKeyboard()) return;
  event.preventDefault();
  box.form.requestSubmit();
});
document.addEventListener("drafted", showDraft);
addEventListener("storage", showDraft); // Another tab
document.addEventListener("opened", ({ detail }) => {
  stopTyping();
  showDraft();
  if (detail?.write && openId()) setMode("reply");
});
