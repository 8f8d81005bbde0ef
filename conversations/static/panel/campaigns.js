// The campaign forms: the chosen template's text, confirmations, and no start from a stale preview.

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

document.querySelector("select[name=phone]")?.form.addEventListener("input", () => {
  for (const button of document.querySelectorAll("#launch button")) button.disabled = true;
  document.getElementById("unsaved")?.removeAttribute("hidden");
});

function showBusy(form, busy) {
  form.querySelector("button").disabled = busy;
  form.querySelector(".spinner").hidden = !busy;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  else if (form.querySelector(".spinner")) showBusy(form, true);
});

// The Back button brings a page back as it was left.
addEventListener("pageshow", () => document.querySelectorAll("form:has(.spinner)").forEach((form) => showBusy(form, false)));
