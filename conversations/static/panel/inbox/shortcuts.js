// Typing outside a field writes in the open conversation, or searches when none is open.
// So a shortcut is Alt+Shift and a letter, and presses the control that has the letter as its data-key.

import { changeDraft, readDraft } from "./drafts.js";
import { move, openingId } from "./navigation.js";
import { $, announce, inbox, openId } from "./page.js";

const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";

function press(letter) {
  const control = letter === "X" ? $(`#row-${openId()} .pick input`) : $(`[data-key="${letter}"]`);
  if (!control || control.closest("[inert]")) return;
  if (control.closest(".details") && !control.checkVisibility()) inbox.classList.toggle("details-flipped");
  if (control.matches(FIELDS)) control.focus();
  else control.click();
  if (control.matches("select")) control.showPicker?.(); // While it is closed, each arrow key would assign.
}

function type(event) {
  if (event.key === " " && event.target.matches("button, input")) return; // It presses the control.
  const id = openingId();
  if (id && event.key !== "Dead") {
    event.preventDefault();
    const draft = readDraft(id);
    const part = draft.mode === "note" && draft.note ? "note" : "text";
    changeDraft(id, { [part]: event.key === "Backspace" ? [...draft[part]].slice(0, -1).join("") : draft[part] + event.key });
  } else if (openId()) announce("write"); // The browser then puts the character where the focus is.
  else $("#filters").elements.q.focus();
}

function keepsItsKeys(target, key) {
  const wouldAssign = target.matches("select[data-action]") && /^\S$/.test(key); // A letter picks an owner.
  return target.matches(FIELDS) && !target.closest("[inert]") && !wouldAssign;
}

document.addEventListener("keydown", (event) => {
  const { key, code, target } = event;
  const isAltGraph = event.getModifierState("AltGraph"); // It types @ on a Latin American keyboard.
  if (event.defaultPrevented || event.metaKey || (event.ctrlKey && !isAltGraph) || $("dialog[open]")) return;
  if (event.altKey && !isAltGraph) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    const letter = event.shiftKey && key !== "Dead" && code.match(/^Key([A-Z])$/)?.[1];
    if (step || letter) event.preventDefault();
    if (step) move(step, { write: true });
    if (letter && !event.repeat) press(letter);
  } else if (keepsItsKeys(target, key)) {
    if (key === "Escape" && !target.matches("[type=search]")) target.blur();
  } else if (key.length === 1 || key === "Dead" || (key === "Backspace" && openingId())) type(event);
});
