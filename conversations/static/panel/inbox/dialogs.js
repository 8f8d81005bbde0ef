// Dialogs that are in the page, and the one that the server fills.
//
// The server's form may have `data-preview`, which draws it again at each change, and `action`, to which it is
// posted. Its `previewed` field stands for what it shows, so a form is never sent ahead of its preview.

import { toast } from "../shell.js";
import { $, announce, on } from "./page.js";
import { parse, redraw } from "./redraw.js";
import { post } from "./requests.js";

const dialog = $("#dialog");
let handlers = {};
let loading = new AbortController();
let previewing = Promise.resolve(true); // Whether the form shows what its fields hold

/** A form with no `action` goes to `submit`. Its previews also get the `carried` fields. */
export function showDialog(answer, { carried = [], submit, cancel } = {}) {
  if (answer.toast) toast(answer.toast, "error");
  const fragment = parse(answer.dialog);
  if (dialog.open && dialog.firstElementChild.id === fragment.firstElementChild.id) return redraw(fragment);
  loading.abort();
  previewing = Promise.resolve(true);
  handlers = { carried, submit, cancel };
  dialog.replaceChildren(fragment);
  dialog.showModal();
}

export function closeDialog() {
  handlers = {};
  dialog.close();
}

async function preview(form) {
  loading.abort();
  const { signal } = (loading = new AbortController());
  try {
    const answer = await post(form.dataset.preview, [...handlers.carried, ...new FormData(form)], { signal });
    if (!signal.aborted) redraw(parse(answer.dialog));
  } catch (error) {
    if (!signal.aborted) toast(error.message, "error");
    return false;
  }
  return !signal.aborted;
}

on("input", "#dialog [data-preview]", (form) => (previewing = preview(form)));
on("submit", "#dialog form", async (form, event) => {
  event.preventDefault();
  const shown = form.elements.previewed?.value;
  if (!(await previewing)) return void (previewing = preview(form));
  if (!dialog.open || form.elements.previewed?.value !== shown) return;
  if (form.hasAttribute("action")) return announce("dialog-submitted", form);
  const { submit } = handlers;
  submit([...new FormData(form)], form);
  closeDialog();
});
dialog.addEventListener("close", () => {
  if (dialog.open) return; // The event comes late, and another form has taken its place.
  loading.abort();
  handlers.cancel?.();
  handlers = {};
});
on("click", "[data-dialog]", (button) => document.getElementById(button.dataset.dialog).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "#enlarged", (enlarged, { target }) => target === enlarged && enlarged.close());
