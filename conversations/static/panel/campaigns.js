// The campaign forms: the chosen template's text, joining columns, confirmations, and no start from a stale preview.

const templates = document.querySelector("select[name=template]");
const numbers = document.querySelector("select[name=whatsapp_account_id]");

function showTemplate() {
  const waba = numbers?.selectedOptions[0].dataset.waba;
  for (const option of templates.options) option.hidden = option.disabled = Boolean(waba) && option.dataset.waba !== waba;
  if (templates.selectedOptions[0]?.disabled ?? true) templates.selectedIndex = [...templates.options].findIndex((o) => !o.disabled);
  document.getElementById("template-text").textContent = templates.selectedOptions[0]?.dataset.text ?? "";
}

if (templates) {
  templates.form.addEventListener("change", showTemplate);
  showTemplate();
}

const columns = document.getElementById("columns");
const unsaved = document.getElementById("unsaved");

function noteUnsavedColumns() {
  for (const button of document.querySelectorAll("#launch button, [data-sends]")) button.disabled = true;
  unsaved.hidden = false;
}

columns?.addEventListener("input", noteUnsavedColumns);
if (unsaved && !unsaved.hidden) noteUnsavedColumns();

columns?.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-insert]")?.dataset.insert;
  if (!name) return;
  const text = target.closest(".source").querySelector("input");
  text.setRangeText(`{${name}}`, text.selectionStart, text.selectionEnd, "end");
  text.focus();
  noteUnsavedColumns();
});

// The second half of a double click would repeat the request, or hit the button that replaced this one.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

function showBusy(form, busy) {
  const spinner = form.querySelector(".spinner");
  spinner.hidden = !busy;
  spinner.previousElementSibling.disabled = busy;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  // "Send now" skips validation, and a half-typed time would be sent as an empty one.
  const deadline = form.elements.not_after;
  if ((deadline && !deadline.reportValidity()) || (question && !confirm(question))) event.preventDefault();
  else if (form.querySelector(".spinner")) showBusy(form, true);
});

// The Back button brings a page back as it was left.
addEventListener("pageshow", () => document.querySelectorAll("form:has(.spinner)").forEach((form) => showBusy(form, false)));

for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, () => document.getElementById("outdated")?.removeAttribute("hidden"));
}
