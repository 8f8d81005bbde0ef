// Shows the outbox at the end of the thread, and a banner for what is stuck in other conversations.

import { showDialog } from "./dialogs.js";
import { addToDraft } from "./drafts.js";
import * as outbox from "./outbox.js";
import { $, announce, make, on, openId, urlOf } from "./page.js";
import { redraw } from "./redraw.js";

const STUCK = ["unconfirmed", "refused", "template"];

function draw(entry, isFirst) {
  const element = $("#outbox-entry").content.firstElementChild.cloneNode(true);
  const state = entry.status === "sending" && !isFirst ? "queued" : entry.status;
  // One that the server may have cannot go back to the draft, where sending it would double it.
  const isEditable = entry.draft && ["queued", "refused", "template"].includes(state);
  const shown = [state, entry.action, isEditable && "editable"];
  for (const part of element.querySelectorAll("[data-for]")) {
    if (!part.dataset.for.split(" ").some((name) => shown.includes(name))) part.remove();
  }
  element.id = `unsent-${entry.key}`;
  element.dataset.key = entry.key;
  element.classList.add(`unsent-${entry.action}`);
  element.classList.toggle("is-failed", STUCK.includes(state));
  element.querySelector(".words").textContent = entry.words;
  element.querySelector(".cause")?.append(entry.cause);
  return element;
}

function show() {
  const stuck = outbox.entries().filter((entry) => STUCK.includes(entry.status) && entry.conversation !== openId());
  const names = new Map(stuck.map((entry) => [entry.conversation, entry.customer]));
  const links = make("span", { id: "unsent-links" });
  for (const [id, name] of names) links.append(make("a", { href: urlOf(id), textContent: name }));
  $("#unsent").hidden = !stuck.length;
  const fragment = new DocumentFragment();
  fragment.append(links);
  if (openId()) {
    const [first] = outbox.unsent(openId());
    const list = make("div", { id: "outbox" });
    list.append(...outbox.entries(openId()).map((entry) => draw(entry, entry.key === first?.key)));
    fragment.append(list);
  }
  redraw(fragment);
}

function takeBack(key) {
  const entry = outbox.unsent().find((each) => each.key === key);
  if (!entry) return; // Another tab has finished with it.
  if (entry.draft) addToDraft(entry.conversation, entry.draft);
  outbox.remove(key);
  announce("write", { mode: entry.draft?.mode });
}

const BUTTONS = { retry: outbox.retry, edit: takeBack, discard: outbox.remove };

on("click", "[data-outbox]", (button) => {
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  BUTTONS[button.dataset.outbox](button.closest(".unsent").dataset.key);
  outbox.drain(openId());
});
document.addEventListener("outbox-changed", show);
document.addEventListener("opened", show);
document.addEventListener("template-needed", ({ detail: { entry, answer } }) => {
  if (entry.conversation !== openId() || document.hidden || $("dialog[open]")) return;
  showDialog(answer, {
    carried: entry.fields,
    submit: (template) => outbox.retry(entry.key, { template }),
    // What waits behind it needs the template too. The last goes back first, as each goes in front.
    cancel: () => outbox.unsent(entry.conversation).filter((each) => each.action === "send").reverse().forEach((each) => takeBack(each.key)),
  });
});
