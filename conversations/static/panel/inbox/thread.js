// The open thread: drawing it again, its scroll, which only its reader moves, and marking it as read.

import { forget, open, openingId } from "./navigation.js";
import * as outbox from "./outbox.js";
import { $, $$, on, openId, seen, urlOf } from "./page.js";
import { parse, redraw } from "./redraw.js";
import { get, Loader, post } from "./requests.js";

const NEAR_END = 60;
let atEnd = true;
let anchor; // An entry in view, and how far down the pane it was
let newest;
let goal = null; // Where the reader has asked to go: { move }, { message } or { start: "" } for the end

const thread = () => $("#thread");
const hasNewer = () => Boolean($("#newer"));
const newestId = () => $$("#page .entry").at(-1)?.id;
const resized = new ResizeObserver(() => atEnd && scrollToEnd());
const nearEdge = new IntersectionObserver((entries) => {
  const edge = entries.find((entry) => entry.isIntersecting)?.target;
  if (edge && !goal) go({ move: edge.dataset.move });
});

const loader = new Loader(async (signal) => {
  const [id, asked] = [openId(), goal];
  const place = { start: $("#page").dataset.start, move: hasNewer() ? "none" : "", ...asked };
  const keys = outbox.entries(id).map((entry) => ["key", entry.key]);
  let fragment;
  try {
    fragment = parse(await get(urlOf(id, "update"), [...Object.entries(place), ...keys], { signal }));
  } catch (error) {
    if (error.isNotFound) return forget(id);
    throw error;
  }
  if (signal.aborted) return;
  const remaining = fragment.getElementById("page").dataset.conversation;
  const isWriting = $("#composer").contains(document.activeElement);
  if (remaining !== id) return openingId() || open(remaining, { replace: true, write: isWriting }); // It was merged.
  goal = null;
  if (asked) atEnd = asked.start === "";
  redraw(fragment);
  afterDrawing(asked?.message);
});

function go(place) {
  goal = place;
  loader.restart();
}

function afterDrawing(message) {
  for (const key of $("#page").dataset.storedKeys.split(" ").filter(Boolean)) outbox.remove(key);
  outbox.drain(openId());
  if (message) reveal(message);
  nearEdge.disconnect();
  for (const edge of $$("[data-move]")) nearEdge.observe(edge);
  if (hasNewer()) $("#to-latest").hidden = false;
  markRead();
}

function scrollToEnd() {
  if (!thread()) return;
  atEnd = true;
  thread().scrollTop = thread().scrollHeight;
  $("#to-latest").hidden = true;
}

function toLatest() {
  if (!thread()) return;
  if (hasNewer()) return go({ start: "" });
  scrollToEnd();
  markRead();
}

function holdPlace() {
  const top = thread()?.scrollTop;
  const entry = $$("#thread .entry").find((candidate) => candidate.offsetTop + candidate.offsetHeight > top);
  anchor = entry && { entry, down: entry.offsetTop - top };
}

function keepPlace() {
  if (!thread()) return;
  if (atEnd) scrollToEnd();
  else {
    const top = anchor?.entry.isConnected ? anchor.entry.offsetTop - anchor.down : thread().scrollTop;
    if (top !== thread().scrollTop) thread().scrollTop = top;
    if (newestId() !== newest) $("#to-latest").hidden = false;
  }
  newest = newestId();
}

/** False when the message is not in the part of the thread that is drawn. */
function reveal(id) {
  const entry = document.getElementById(`m-${id}`);
  if (!entry) return false;
  entry.scrollIntoView({ block: "center" });
  const highlight = getComputedStyle(entry).getPropertyValue("--warning-soft");
  entry.animate({ background: [highlight, highlight, "transparent"] }, 2500);
  noteScroll();
  return true;
}

/** What is drawn below a reader who has scrolled up is not seen yet. */
function markRead() {
  const header = $("#talk-header");
  if (!header || !atEnd) return;
  $("#conversation").dataset.seen = $("#page").dataset.seen;
  if (header.dataset.unread === "0" || document.hidden) return;
  header.dataset.unread = "0";
  post(urlOf(openId(), "read"), { seen: seen() }).catch(() => {}); // The next update finds it unread again.
}

function noteScroll() {
  const { scrollHeight, scrollTop, clientHeight } = thread();
  atEnd = !hasNewer() && scrollHeight - scrollTop - clientHeight < NEAR_END;
  if (atEnd) $("#to-latest").hidden = true;
  markRead();
}

document.addEventListener("opened", ({ detail }) => {
  loader.stop();
  resized.disconnect();
  goal = null;
  if (!thread()) return;
  newest = newestId();
  $("#conversation").dataset.seen = $("#page").dataset.seen;
  scrollToEnd();
  thread().addEventListener("scroll", noteScroll);
  for (const box of [thread(), $(".thread-content")]) resized.observe(box);
  afterDrawing(detail?.message);
  if (outbox.entries(openId()).length) loader.refresh(); // The server may have some of them by now.
});
document.addEventListener("thread-changed", () => loader.refresh());
document.addEventListener("redrawing", holdPlace);
document.addEventListener("redrawn", keepPlace);
document.addEventListener("sent", toLatest);
document.addEventListener("stale", toLatest); // What the refusal speaks of is at the end.
document.addEventListener("visibilitychange", markRead);
on("click", "#to-latest", toLatest);
on("click", "[data-move]", (button) => go({ move: button.dataset.move }));
on("click", "[data-jump]", ({ dataset }) => reveal(dataset.jump) || go({ message: dataset.jump }));
on("click", "[data-enlarge]", (link, event) => {
  event.preventDefault();
  $("#enlarged img").src = $("#enlarged a").href = link.href;
  $("#enlarged").showModal();
});
