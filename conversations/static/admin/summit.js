import "./double_click.js";

for (const button of document.querySelectorAll(".snippet button")) {
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    getSelection().selectAllChildren(text); // Over plain HTTP there is no clipboard, and this is all.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = button.dataset.copied;
  });
}

document.addEventListener("click", ({ target }) => {
  for (const filter of document.querySelectorAll(".filter[open]")) filter.open = filter.contains(target);
});

// The preview may replace the example fields while one of them is being typed in.
let typed = [];
document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  typed = [...detail.target.querySelectorAll("input[id]")];
});
document.addEventListener("htmx:oobAfterSwap", () => {
  for (const { id, value } of typed) {
    const field = document.getElementById(id);
    if (field) field.value = value;
  }
});

// The menu is longer than a phone is wide, or a laptop is tall.
document.querySelector(".side [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

// In a long form, the field at fault may be off the screen. A list of what changed meanwhile comes first.
if (!document.querySelector(".changes")) document.querySelector('[aria-invalid="true"]')?.focus();
