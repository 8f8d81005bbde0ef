// Single keys press the control that has them as its data-key.

import { move } from "./navigation.js";
import { $, inbox, openId } from "./page.js";

const TYPING_PAUSE = 1000;
const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";
let strayKeyAt = -Infinity;

function press(key) {
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1), true;
  const control = key === "x" ? $(`#row-${openId()} .pick input`) : $(`[data-key="${CSS.escape(key)}"]`);
  if (!control || control.closest("[inert]")) return false;
  if (control.closest(".details") && !control.checkVisibility()) inbox.classList.toggle("details-flipped");
  if (control.matches(FIELDS)) control.focus();
  else control.click();
  if (control.matches("select")) control.showPicker?.(); // While it is closed, each arrow key would assign.
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target, timeStamp } = event;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || $("dialog[open]")) return;
  if (event.altKey) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (!step) return;
    event.preventDefault();
    return move(step, { write: true });
  }
  if (target.matches(FIELDS)) return void (key === "Escape" && target.blur());
  if (key.length !== 1) return;
  // Someone who types a sentence outside the box must not resolve a conversation with its "e".
  if (timeStamp - strayKeyAt > TYPING_PAUSE && press(key)) event.preventDefault();
  else strayKeyAt = timeStamp;
});
