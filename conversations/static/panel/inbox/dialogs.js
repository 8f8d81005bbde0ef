// Dialogs that are in the page, and the one that the server fills.

import { $, on } from "./page.js";

const dialog = $("#dialog");
let whenDone;

export function showDialog(html, done) {
  htmx.swap(dialog, html, { swapStyle: "innerHTML", settleDelay: 0 });
  whenDone = done;
}

dialog.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== dialog) return;
  whenDone = null;
  dialog.showModal();
});
dialog.addEventListener("done", () => {
  whenDone?.();
  dialog.close();
});
on("click", "[data-dialog]", (button) => document.getElementById(button.dataset.dialog).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "#enlarged", (enlarged, { target }) => target === enlarged && enlarged.close());
