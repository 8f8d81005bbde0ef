// Choosing many rows of the list. The request names each row as it was drawn.

import { act } from "./actions.js";
import { $, $$, on } from "./page.js";

const many = $("#many");
const { everything, to } = many.elements;
const picked = () => $$(".pick input:checked");
const reachesBeyondScreen = () => everything.checked && "partial" in $("#rows").dataset;

function showSelection() {
  if (everything.checked) for (const box of $$(".pick input")) box.checked = true;
  everything.checked &&= picked().length > 0;
  many.hidden = !picked().length;
  $("#many-count").textContent = `${picked().length}${reachesBeyondScreen() ? "+" : ""}`;
}

on("change", ".pick input", () => {
  everything.checked = false;
  showSelection();
});
everything.addEventListener("change", () => (everything.checked ? showSelection() : many.reset()));
many.addEventListener("reset", () => (many.hidden = true));
many.addEventListener("submit", (event) => {
  event.preventDefault();
  const { query, drawnAt } = $("#rows").dataset;
  const fields = [["action", event.submitter.value], ["to", to.value], ...picked().map((box) => [box.name, box.value])];
  const beyond = reachesBeyondScreen() ? [["everything", "true"], ["drawn_at", drawnAt], ...new URLSearchParams(query)] : [];
  act(many.getAttribute("action"), [...fields, ...beyond]);
});
document.addEventListener("list-replaced", () => many.reset());
document.addEventListener("redrawn", showSelection);
