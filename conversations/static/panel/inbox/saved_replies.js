// A word that starts with / at the cursor offers the saved replies that match it.

import { $, $$, on } from "./page.js";

const TRIGGER = /(?<=^|\s)\/[^\s/]*$/;
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const list = () => $("#saved-replies");
const offered = () => $$("#saved-replies [data-shortcut]:not([hidden])");
const active = () => offered().find((option) => option.ariaSelected === "true");
const typed = (box) => box.value.slice(0, box.selectionStart).match(TRIGGER)?.[0] ?? "";

function offer(box) {
  const word = fold(typed(box).slice(1));
  list().hidden = !typed(box);
  if (list().hidden) return highlight(null);
  for (const option of $$("#saved-replies [data-shortcut]")) option.hidden = !fold(option.textContent).includes(word);
  $("#no-saved-reply").hidden = offered().length > 0;
  highlight(offered().find((option) => fold(option.dataset.shortcut).startsWith(word)) ?? offered()[0]);
}

function highlight(chosen) {
  for (const option of list().children) option.ariaSelected = String(option === chosen);
  if (!chosen) return $("#reply").removeAttribute("aria-activedescendant");
  $("#reply").setAttribute("aria-activedescendant", chosen.id);
  chosen.scrollIntoView({ block: "nearest" });
}

function write(text, replacing = "") {
  const box = $("#reply");
  box.focus();
  box.setRangeText(text, box.selectionStart - replacing.length, box.selectionStart, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

const insert = (option) => write(option.lastElementChild.textContent, typed($("#reply")));

on("input", "#reply", offer);
on("focusout", "#reply", () => list() && (list().hidden = true));
on("click", "#show-saved", () => write(/\S$/.test($("#reply").value) ? " /" : "/"));
on("mousedown", "#saved-replies", (menu, event) => event.preventDefault()); // The box keeps the focus.
on("click", "#saved-replies [data-shortcut]", insert);
on("keydown", "#reply", (box, event) => {
  if (list().hidden || event.altKey) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) highlight(offered().at((offered().indexOf(active()) + step) % offered().length));
  else if (["Enter", "Tab"].includes(event.key) && active()) insert(active());
  else if (["Enter", "Escape"].includes(event.key)) list().hidden = true; // A mistyped shortcut is not sent.
  else return;
  event.preventDefault();
});
