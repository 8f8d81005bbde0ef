// Opening a conversation without leaving the page.

import { failureWords, toast } from "../shell.js";
import { query } from "./list.js";
import { $, $$, announce, hasKeyboard, inbox, on, openId, urlOf } from "./page.js";

const stage = $("#stage");
let wanted = openId();
let following; // The row after the open one, remembered for when the open one leaves the list
let loading = new AbortController();

/** With no id, back to the list alone. */
export async function open(id, { push = true, ...detail } = {}) {
  loading.abort();
  const { signal } = (loading = new AbortController());
  wanted = id;
  remember();
  stage.inert = true; // What is typed meanwhile must not land in the conversation that is leaving.
  const response = id && (await fetch(urlOf(id, "pane"), { signal, headers: { "HX-Request": "true" } }).catch(() => null));
  const html = await response?.text().catch(() => "");
  if (signal.aborted) return;
  stage.inert = false;
  if (id && !response?.ok) {
    wanted = openId();
    return toast(failureWords(response?.status, response?.headers.get("Content-Type"), html), "error");
  }
  htmx.swap(stage, html?.trim() ?? "", { swapStyle: "innerHTML", settleDelay: 0 });
  if (push) history.pushState(null, "", (id ? urlOf(openId()) : inbox.dataset.home) + query());
  announce("opened", detail);
}

const rowOf = (id) => document.getElementById(`row-${id}`);

function remember() {
  const rows = $$(".chat");
  if (rowOf(wanted)) following = rows[rows.indexOf(rowOf(wanted)) + 1]?.dataset.id;
}

function neighbour(step) {
  const rows = $$(".chat");
  if (rowOf(wanted)) return rows[rows.indexOf(rowOf(wanted)) + step];
  const place = wanted ? rows.indexOf(rowOf(following)) : -1;
  return place < 0 ? rows[0] : rows[Math.max(0, place + Math.min(step, 0))];
}

export function move(step, detail) {
  const row = neighbour(step);
  if (!row) return;
  row.scrollIntoView({ block: "nearest" });
  open(row.dataset.id, { message: row.querySelector("a").dataset.message, ...detail });
}

on("click", ".chat > a, [data-back]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  open(link.closest(".chat")?.dataset.id, { message: link.dataset.message, write: hasKeyboard() });
});
// The button may be gone by the time that the answer comes, so the listener is its own.
on("htmx:beforeRequest", "#resolve", (button, { detail: { xhr } }) => {
  const resolved = openId();
  xhr.addEventListener("load", () => {
    if (xhr.status === 204 && wanted === resolved) open(hasKeyboard() ? neighbour(1)?.dataset.id : undefined);
  });
});
on("click", "[data-details]", () => inbox.classList.toggle("details-flipped"));
document.addEventListener("patched", remember);
addEventListener("popstate", () => open(location.pathname.match(/\/c\/([\w-]+)/)?.[1], { push: false }));
