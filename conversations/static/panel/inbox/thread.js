// The thread's scroll, which only its reader moves, and marking it as read.

import { $, $$, on, openId, post, urlOf } from "./page.js";

const NEAR_END = 60;
const MAX_PAGES_TO_FIND = 25;
let atEnd = true;
let anchor; // An entry in view, and how far down the pane it was
let newest;
let sought;

const thread = () => $("#thread");
const newestId = () => $$(".latest .entry").at(-1)?.id;
const resized = new ResizeObserver(() => atEnd && toEnd());

export function toEnd() {
  if (!thread()) return;
  atEnd = true;
  thread().scrollTop = thread().scrollHeight;
  $("#to-latest").hidden = true;
}

function holdPlace() {
  const top = thread()?.scrollTop;
  const entry = $$("#thread .entry").find((candidate) => candidate.offsetTop + candidate.offsetHeight > top);
  anchor = entry && { entry, down: entry.offsetTop - top };
}

function keepPlace() {
  if (!thread()) return;
  // A message that was sent again has moved from an older stretch to the latest.
  const latest = new Set($$(".latest .entry").map((entry) => entry.id));
  for (const entry of $$(".stretch:not(.latest) .entry")) if (latest.has(entry.id)) entry.remove();
  if (atEnd) toEnd();
  else {
    const top = anchor?.entry.isConnected ? anchor.entry.offsetTop - anchor.down : thread().scrollTop;
    if (top !== thread().scrollTop) thread().scrollTop = top;
    if (newestId() !== newest) $("#to-latest").hidden = false;
  }
  newest = newestId();
  markRead();
}

/** Loads older pages until the message is there. */
function find(id, pages = MAX_PAGES_TO_FIND) {
  const entry = document.getElementById(`m-${id}`);
  sought = !entry && pages ? () => find(id, pages - 1) : null;
  if (!entry) return void (sought && $("#older")?.click());
  entry.scrollIntoView({ block: "center" });
  entry.classList.add("found");
  noteScroll();
}

function markRead() {
  const header = $(".talk-header");
  if (!header || header.dataset.unread === "0" || document.hidden || !atEnd) return;
  header.dataset.unread = "0";
  post(urlOf(openId(), "read")).catch(() => {}); // The next update finds it unread again.
}

function noteScroll() {
  const { scrollHeight, scrollTop, clientHeight } = thread();
  atEnd = scrollHeight - scrollTop - clientHeight < NEAR_END;
  if (atEnd) $("#to-latest").hidden = true;
  markRead();
}

document.addEventListener("opened", ({ detail }) => {
  resized.disconnect();
  sought = null;
  if (!thread()) return;
  newest = newestId();
  toEnd();
  thread().addEventListener("scroll", noteScroll);
  for (const box of [thread(), $(".thread-content")]) resized.observe(box);
  markRead();
  if (detail?.message) find(detail.message);
});
document.addEventListener("patching", holdPlace);
document.addEventListener("patched", keepPlace);
document.addEventListener("visibilitychange", markRead);
on("htmx:beforeSwap", "#older", holdPlace);
on("htmx:afterSwap", ".stretch:not(.latest)", keepPlace);
on("htmx:afterSettle", ".stretch:not(.latest)", () => setTimeout(() => sought?.()));
on("click", "#to-latest", toEnd);
on("click", "[data-jump]", (quote) => find(quote.dataset.jump));
on("click", "[data-enlarge]", (link, event) => {
  event.preventDefault();
  $("#enlarged img").src = $("#enlarged a").href = link.href;
  $("#enlarged").showModal();
});
