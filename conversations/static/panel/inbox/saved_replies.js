// A word that starts with / at the cursor offers the saved replies that match it.
// In the middle of a text it may be just a slash, as in "$ 20 /h", so there Enter takes none until one is chosen.

import { $, $$, on } from "./page.js";

const TRIGGER = /(?<=^|\s)\/[^\s/]*$/;
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const list = () => $("#saved-replies");
const offered = () => $$("#saved-replies [data-shortcut]:not([hidden])");
const active = () => offered().find((option) => option.ariaSelected === "true");
const typed = (box) => box.value.slice(0, box.selectionStart).match(TRIGGER)?.[0] ?? "";
let wasAskedFor = false; // By the button, which leaves no doubt

function offer(box) {
  const word = fold(typed(box).slice(1));
  list().hidden = !typed(box);
  wasAskedFor &&= !list().hidden;
  if (list().hidden) return highlight(null);
  for (const option of $$("#saved-replies [data-shortcut]")) option.hidden = !fold(option.textContent).includes(word);
  $("#no-saved-reply").hidden = offered().length > 0;
  const best = offered().find((option) => fold(option.dataset.shortcut).startsWith(word)) ?? offered()[0];
  highlight(isMeant(box) ? best : null);
}

const isMeant = (box) => wasAskedFor || box.value.slice(0, box.selectionStart).trimStart() === typed(box);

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
on("submit", "#reply-form", () => (list().hidden = true));
on("click", "#show-saved", () => {
  wasAskedFor = true;
  write(/\S$/.test($("#reply").value) ? " /" : "/");
});
on("mousedown", "#saved-replies", (menu, event) => event.preventDefault()); // The box keeps the focus.
on("click", "#saved-replies [data-shortcut]", insert);
on("keydown", "#reply", (box, event) => {
  if (list().hidden || event.altKey) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) highlight(offered().at((Math.max(offered().indexOf(active()), step < 0 ? 0 : -1) + step) % offered().length));
  else if (["Enter", "Tab"].includes(event.key) && active()) insert(active());
  else if (event.key === "Tab" && offered().length) insert(offered()[0]);
  else if (event.key === "Escape" || (event.key === "Enter" && isMeant(box))) list().hidden = true; // A mistyped shortcut is not sent.
  else return;
  event.preventDefault();
});
