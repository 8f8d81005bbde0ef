// Buttons and forms that ask the server to do something, and what its answers ask of the page.

import { toast } from "../shell.js";
import { closeDialog, showDialog } from "./dialogs.js";
import { readDraft } from "./drafts.js";
import { open, openNext } from "./navigation.js";
import { whenDrained } from "./outbox.js";
import { $, announce, hasKeyboard, inbox, on, openId, pause, refresh, seen, urlOf } from "./page.js";
import { post } from "./requests.js";

const BULK_TIMEOUT = 90_000;
// The second half of a slow double click must not land on the button that has taken the first one's place.
const REST_AFTER_ACTION = 700;
// These would be undone by a reply that reached the server after them.
const AFTER_REPLIES = ["resolve", "hand-back"];

/** Resolves with the answer, or with nothing when the request failed. The page is drawn again either way. */
export async function act(url, fields, options) {
  try {
    const answer = await post(url, fields, options);
    if (answer.dialog) showDialog(answer);
    else carryOut(answer);
    return answer;
  } catch (error) {
    toast(error.message, "error");
    if (error.status === 409) announce("stale");
  } finally {
    refresh();
  }
}

function carryOut(answer) {
  const undo = answer.undo && { words: inbox.dataset.undo, run: () => act(answer.undo.url, answer.undo.fields, { timeout: BULK_TIMEOUT }) };
  if (answer.toast) toast(answer.toast, "", undo);
  if (answer.open && answer.open !== openId()) open(answer.open, { write: hasKeyboard() });
}

const writtenIn = (id) => readDraft(id).text + readDraft(id).note;

async function actOnConversation(control, fields) {
  const [id, { action, confirm: question }] = [openId(), control.dataset];
  const changesState = Boolean(control.closest(".talk-actions"));
  if ((changesState && inbox.hasAttribute("data-acting")) || (question && !confirm(question))) return;
  const [drawn, written] = [seen(), writtenIn(id)];
  if (changesState) inbox.toggleAttribute("data-acting", true);
  if (hasKeyboard() && !control.matches("form")) announce("write");
  let answer;
  if (AFTER_REPLIES.includes(action) && !(await whenDrained(id))) toast(inbox.dataset.unsentFirst, "error");
  else answer = await act(urlOf(id, action), [...fields, ["seen", drawn]]);
  // Someone who has begun to write meanwhile stays, or the rest of the sentence would go to the next customer.
  if (answer && action === "resolve" && writtenIn(id) === written) await openNext(id);
  if (changesState) pause(REST_AFTER_ACTION).then(() => inbox.removeAttribute("data-acting"));
  return answer;
}

// The second click of a double click does nothing, wherever the first one has left the pointer.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button, .chat > a")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, { capture: true });

on("click", "button[data-action]", (button) => actOnConversation(button, button.name ? [[button.name, button.value]] : []));
on("change", "select[data-action]", (select) => actOnConversation(select, [[select.name, select.value]]));
on("submit", "form[data-action]", async (form, event) => {
  event.preventDefault();
  if (await actOnConversation(form, [...new FormData(form)])) form.reset();
});
on("click", "button[data-url]", (button) => act(button.dataset.url));
document.addEventListener("dialog-submitted", async ({ detail: form }) => {
  const button = form.querySelector(".primary");
  if (button.disabled) return;
  button.disabled = true;
  const answer = await act(form.getAttribute("action"), [...new FormData(form)], { timeout: BULK_TIMEOUT });
  if (answer?.dialog) return;
  button.disabled = false;
  if (!answer) return;
  if (form.isConnected) closeDialog();
  if (form.id === "bulk-form") $("#many").reset();
});
