// Replies and notes that the server does not have yet, kept in this browser so that they outlive a reload.
//
// Each has a key that never changes, so sending it again cannot double it. That also lets two tabs share the
// outbox with no lock. A conversation's entries go one at a time, in order; other conversations do not wait.
//
// An entry's status is one of:
//   sending      it is on its way, or behind an earlier entry
//   unconfirmed  no answer came, so the server may or may not have it
//   refused      the server turned it down, and `cause` says why
//   template     the window is closed, and it needs a template
//   accepted     the server has it, and the open thread has yet to draw it

import { prefixOf } from "../stored_names.js";
import { announce, inbox, openId, pause, refresh, urlOf } from "./page.js";
import { post } from "./requests.js";

const PREFIX = prefixOf("outbox", inbox.dataset.seat);
const RETRY_EVERY = 3000;
// After this long an entry waits for its author, who may no longer want it to go.
const TRIES_FOR = 5 * 60_000;
const busy = new Set();

const read = (key) => JSON.parse(localStorage.getItem(PREFIX + key));

/** Oldest first. With no conversation, those of all conversations. */
export function entries(conversation) {
  const keys = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX)).map((name) => name.slice(PREFIX.length));
  const found = keys.map(read).filter((entry) => entry && (!conversation || entry.conversation === conversation));
  return found.sort((first, second) => first.order - second.order);
}

export const unsent = (conversation) => entries(conversation).filter((entry) => entry.status !== "accepted");

function save(entry) {
  localStorage.setItem(PREFIX + entry.key, JSON.stringify(entry));
  announce("outbox-changed");
}

/** Does nothing to an entry that is gone, as another tab may have finished with it. */
export function change(key, changes) {
  const entry = read(key);
  if (entry) save({ ...entry, ...changes });
}

export function remove(key) {
  localStorage.removeItem(PREFIX + key);
  announce("outbox-changed");
}

/** `entry` gives its conversation, the customer's name, the action and its fields, and the words to show. */
export function add(entry) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const order = Math.max(Date.now(), ...entries(entry.conversation).map((earlier) => earlier.order + 1));
  save({ ...entry, key, order, status: "sending", askedAt: Date.now() });
  drain(entry.conversation);
}

/** Its author asks again, which also holds for what waits behind it. */
export function retry(key, changes = {}) {
  const conversation = read(key)?.conversation;
  if (!conversation) return;
  change(key, { ...changes, status: "sending" });
  for (const entry of unsent(conversation)) change(entry.key, { askedAt: Date.now() });
  drain(conversation);
}

/** Resolves with whether all that was written in the conversation has reached the server. */
export async function whenDrained(conversation) {
  while (unsent(conversation)[0]?.status === "sending") await pause(50);
  return unsent(conversation).length === 0;
}

export async function drain(conversation) {
  if (busy.has(conversation)) return;
  busy.add(conversation);
  try {
    while (await sendFirst(conversation));
  } finally {
    busy.delete(conversation);
  }
}

/** True when the next one may go. */
async function sendFirst(conversation) {
  const [entry] = unsent(conversation);
  if (!["sending", "unconfirmed"].includes(entry?.status)) return false;
  if (Date.now() - entry.askedAt > TRIES_FOR) {
    if (entry.status === "sending") change(entry.key, { status: "unconfirmed" });
    return false;
  }
  try {
    const answer = await post(urlOf(conversation, entry.action), [...entry.fields, ...(entry.template ?? []), ["idempotency_key", entry.key]]);
    if (answer.dialog) {
      change(entry.key, { status: "template", template: null });
      announce("template-needed", { entry, answer });
      return false;
    }
    if (conversation === openId()) change(entry.key, { status: "accepted" });
    else remove(entry.key);
    refresh();
    return true;
  } catch (error) {
    change(entry.key, error.isRefusal ? { status: "refused", cause: error.message } : { status: "unconfirmed" });
    return false;
  }
}

function drainAll() {
  for (const entry of entries()) {
    if (entry.status === "accepted" && entry.conversation !== openId()) remove(entry.key);
    else drain(entry.conversation);
  }
}

drainAll();
setInterval(drainAll, RETRY_EVERY);
addEventListener("storage", () => announce("outbox-changed")); // Another tab
addEventListener("beforeunload", (event) => unsent().length && event.preventDefault());
