// The list: filters, growing on scroll, and choosing many.

import { hasDraft } from "./drafts.js";
import { $, $$, on, openId, refresh } from "./page.js";

const filters = $("#filters");
const many = $("#many");
const scroller = $("#list-scroll");
const title = document.title;
const picked = () => $$(".pick input:checked");
let searchTimer;

export const isSearching = () => filters.elements.q.value.trim() !== "";

export function query() {
  const kept = [...new FormData(filters)].filter(([name, value]) => value && !["rows", "skip"].includes(name));
  return `?${new URLSearchParams(kept)}`;
}

function restart(skip = "") {
  filters.elements.rows.value = "";
  filters.elements.skip.value = skip;
  many.reset();
  scroller.scrollTop = 0;
  scroller.setAttribute("aria-busy", "true");
  history.replaceState(null, "", query());
  refresh({ thread: false });
}

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("htmx:afterRequest", () => scroller.removeAttribute("aria-busy"));
filters.addEventListener("input", ({ target }) => {
  clearTimeout(searchTimer);
  if (target.name === "assignee" && target.value) filters.elements.view.value = "all";
  searchTimer = setTimeout(restart, target.name === "q" ? 250 : 0);
});
on("click", "[data-skip]", (button) => restart(button.dataset.skip));
on("click", "#show-filters", (button) => {
  const wasOpen = button.getAttribute("aria-expanded") === "true";
  button.setAttribute("aria-expanded", String(!wasOpen));
  if (!wasOpen) return;
  for (const select of $$("#narrowing select")) select.value = ""; // A hidden filter would hide chats unseen.
  restart();
});

const nearEnd = new IntersectionObserver(
  (entries) => {
    const more = entries.find((entry) => entry.isIntersecting)?.target;
    if (!more || filters.elements.rows.value === more.dataset.rows) return;
    filters.elements.rows.value = more.dataset.rows;
    refresh({ thread: false });
  },
  { root: scroller, rootMargin: "400px" },
);

function showSelection() {
  const everything = many.elements.everything.checked;
  if (everything) for (const box of $$(".pick input")) box.checked = true;
  many.hidden = !picked().length;
  many.querySelector("output").textContent = picked().length;
}

on("change", ".pick input", () => {
  many.elements.everything.checked = false;
  showSelection();
});
many.elements.everything.addEventListener("change", ({ target }) => (target.checked ? showSelection() : many.reset()));
many.addEventListener("reset", () => (many.hidden = true));
many.addEventListener("done", () => many.reset());

function decorate() {
  for (const row of $$(".chat")) {
    const isOpen = row.dataset.id === openId();
    row.querySelector("a").ariaCurrent = isOpen ? "true" : null;
    row.classList.toggle("has-draft", !isOpen && hasDraft(row.dataset.id));
  }
  const unread = Number($("#views").dataset.unread);
  document.title = unread ? `(${unread}) ${title}` : title;
  nearEnd.disconnect();
  if ($(".more")) nearEnd.observe($(".more"));
  showSelection();
}

decorate();
document.addEventListener("patched", decorate);
document.addEventListener("opened", decorate);
