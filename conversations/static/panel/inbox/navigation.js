// Opening a conversation without leaving the page.

import { toast } from "../shell.js";
import { moveUploads } from "./attachments.js";
import { addToDraft, deleteDraft, hasDraft, readDraft } from "./drafts.js";
import * as outbox from "./outbox.js";
import { $, $$, announce, hasKeyboard, inbox, on, openId, urlOf } from "./page.js";
import { parse } from "./redraw.js";
import { get } from "./requests.js";

const stage = $("#stage");
let wanted = openId();
let following; // The row after the open one, remembered for when the open one leaves the list
let loading = new AbortController();

/** The conversation that is on its way, if one is. */
export const openingId = () => (stage.inert ? wanted : undefined);

/** With no id, back to the list alone. `message` opens the thread at that message. */
export async function open(id, { replace = false, message = "", ...detail } = {}) {
  loading.abort();
  const { signal } = (loading = new AbortController());
  wanted = id;
  remember();
  stage.inert = true; // What is typed meanwhile must not land in the conversation that is leaving.
  const html = id ? await get(urlOf(id, "pane"), { message }, { signal }).catch((error) => error) : "";
  if (signal.aborted) return;
  stage.inert = false;
  if (html.isNotFound) return forget(id);
  // After a failure nothing is open, or what is typed for this conversation would go to the one before.
  if (html instanceof Error) toast(html.message, "error");
  stage.replaceChildren(parse(html instanceof Error ? "" : html.trim()));
  wanted = openId();
  const url = (wanted ? urlOf(wanted) : inbox.dataset.home) + location.search;
  const isSamePlace = url === location.pathname + location.search;
  history[replace || isSamePlace ? "replaceState" : "pushState"](null, "", url);
  announceOpened({ message, ...detail });
}

export function announceOpened(detail) {
  for (const id of $("#conversation")?.dataset.mergedIds.split(" ").filter(Boolean) ?? []) inherit(id);
  announce("opened", detail);
}

/** Takes over what was being written to a conversation that has been merged into the open one. */
function inherit(id) {
  if (hasDraft(id)) addToDraft(openId(), readDraft(id));
  deleteDraft(id);
  moveUploads(id, openId());
  for (const entry of outbox.entries(id)) outbox.change(entry.key, { conversation: openId() });
}

/** The customer was erased, so nothing of theirs may stay in this browser. */
export function forget(id) {
  deleteDraft(id);
  for (const entry of outbox.entries(id)) outbox.remove(entry.key);
  toast(inbox.dataset.erased, "error");
  for (const dialog of $$("dialog[open]")) dialog.close();
  announce("list-changed");
  return wanted === id && open(undefined, { replace: true });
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

/** Leaves a conversation that is done with, unless the user has left it already. A phone goes back to the list. */
export async function openNext(doneId) {
  if (wanted === doneId) await open(hasKeyboard() ? neighbour(1)?.dataset.id : undefined, { write: true });
}

const idIn = (path) => path.match(/^\/company\/[^/]+\/c\/([\w-]+)/)?.[1];

on("click", ".chat > a, #unsent a, [data-back]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  open(idIn(link.pathname), { message: link.dataset.message, write: hasKeyboard() });
});
on("click", "[data-details]", () => inbox.classList.toggle("details-flipped"));
document.addEventListener("redrawn", remember);
addEventListener("popstate", () => {
  for (const dialog of $$("dialog[open]")) dialog.close();
  open(idIn(location.pathname), { replace: true });
});
