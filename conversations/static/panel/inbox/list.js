// The list: its filters, and growing on scroll. The address, the filters and the rows always agree.

import { hasDraft } from "./drafts.js";
import { $, $$, announce, on, openId } from "./page.js";
import { parse, redraw } from "./redraw.js";
import { get, Loader } from "./requests.js";

const SEARCH_DELAY = 250;
const filters = $("#filters");
const scroller = $("#list-scroll");
const title = document.title;
let paging = {}; // How many rows are wanted, and how many to skip
let searchTimer;

const chosen = () => [...new FormData(filters)].filter(([, value]) => value);

const loader = new Loader(async (signal) => {
  const html = await get(filters.getAttribute("action"), [...chosen(), ...Object.entries(paging)], { signal });
  if (signal.aborted) return;
  const before = $("#rows").dataset.query;
  redraw(parse(html));
  scroller.inert = false;
  // The server drops a filter that no longer exists, such as a deleted label.
  if ($("#rows").dataset.query !== before) announce("list-replaced");
  history.replaceState(null, "", `?${$("#rows").dataset.query}`);
});

/** Until the new rows come, the old ones are dimmed and cannot be chosen. */
function restart({ skip = "", delay = 0 } = {}) {
  clearTimeout(searchTimer);
  loader.stop();
  paging = { skip };
  announce("list-replaced");
  scroller.scrollTop = 0;
  scroller.inert = true;
  history.replaceState(null, "", `?${new URLSearchParams(chosen())}`);
  searchTimer = setTimeout(() => loader.refresh(), delay);
}

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", ({ target }) => {
  if (target.name === "assignee" && target.value) filters.elements.view.value = "all";
  restart({ delay: target.name === "q" ? SEARCH_DELAY : 0 });
});
on("keydown", "#filters [name=q]", (box, event) => {
  if (event.key !== "Escape") return;
  event.preventDefault(); // Browsers differ in whether Escape empties the box, and whether they say so.
  box.blur();
  if (!box.value) return;
  box.value = "";
  restart();
});
on("click", "[data-skip]", (button) => restart({ skip: button.dataset.skip }));
on("click", "#show-filters", (button) => {
  const wasOpen = button.getAttribute("aria-expanded") === "true";
  button.setAttribute("aria-expanded", String(!wasOpen));
  if (!wasOpen) return;
  for (const select of $$("#narrowing select")) select.value = ""; // A hidden filter would hide chats unseen.
  restart();
});
addEventListener("popstate", () => {
  const [before, address] = [String(chosen()), new URLSearchParams(location.search)];
  filters.elements.view.value = address.get("view") || "needs";
  for (const field of $$("#filters [name=q], #narrowing select")) field.value = address.get(field.name) ?? "";
  if ($$("#narrowing select").some((select) => select.value)) $("#show-filters").setAttribute("aria-expanded", "true");
  if (String(chosen()) !== before) restart();
});

const nearEnd = new IntersectionObserver(
  (entries) => {
    const more = entries.find((entry) => entry.isIntersecting)?.target;
    if (!more || scroller.inert || paging.rows === more.dataset.rows) return;
    paging.rows = more.dataset.rows;
    loader.refresh();
  },
  { root: scroller, rootMargin: "400px" },
);

function decorate() {
  for (const row of $$(".chat")) {
    const isOpen = row.dataset.id === openId();
    if (isOpen) row.querySelector("a").setAttribute("aria-current", "true");
    else row.querySelector("a").removeAttribute("aria-current");
    row.classList.toggle("has-draft", !isOpen && hasDraft(row.dataset.id));
  }
  const unread = Number($("#views").dataset.unread);
  document.title = unread ? `(${unread}) ${title}` : title;
  nearEnd.disconnect();
  if ($(".more")) nearEnd.observe($(".more"));
}

document.addEventListener("list-changed", () => loader.refresh());
document.addEventListener("redrawn", decorate);
document.addEventListener("opened", decorate);
