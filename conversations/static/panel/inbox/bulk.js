// Choosing many rows of the list. The request names each row as it was when it was ticked.

import { act } from "./actions.js";
import { $, $$, on } from "./page.js";

const many = $("#many");
const { everything, to } = many.elements;
const picked = () => $$(".pick input:checked");
const ticked = new WeakMap(); // Each box's value at its tick. A live update changes the value itself.
let wholeList; // The list's data when "All in this list" was ticked

function tick(box) {
  box.checked = true;
  ticked.set(box, box.value);
}

function showSelection() {
  // Rows that scrolling brings are part of the whole list. Those that have changed since the tick are not.
  for (const box of everything.checked ? $$(".pick input:not(:checked)") : []) {
    if (Number(box.value.split(":")[1]) <= Number(wholeList.drawnAt)) tick(box);
  }
  everything.checked &&= picked().length > 0;
  many.hidden = !picked().length;
  $("#many-count").textContent = `${picked().length}${everything.checked && "partial" in $("#rows").dataset ? "+" : ""}`;
}

on("change", ".pick input", (box) => {
  if (box.checked) tick(box);
  everything.checked = false;
  showSelection();
});
everything.addEventListener("change", () => {
  if (!everything.checked) return many.reset();
  wholeList = { ...$("#rows").dataset };
  $$(".pick input").forEach(tick);
  showSelection();
});
many.addEventListener("reset", () => (many.hidden = true));
many.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = [["action", event.submitter.value], ["to", to.value], ...picked().map((box) => [box.name, ticked.get(box)])];
  if (everything.checked && "partial" in wholeList) {
    fields.push(["everything", "true"], ["drawn_at", wholeList.drawnAt], ...new URLSearchParams(wholeList.query));
  }
  act(many.getAttribute("action"), fields);
});
document.addEventListener("list-replaced", () => many.reset());
document.addEventListener("redrawn", showSelection);
