// Asks each second whether anything has changed, and draws again only when it has.

import { alertOf } from "./alerts.js";
import { $, inbox, openId, refresh } from "./page.js";
import { get, noteOutcome } from "./requests.js";

const REDRAW_EVERY = 60_000; // Time alone moves a conversation between views, with no event.
const SIGNED_OUT_WAIT = 3000;
let sequence = inbox.dataset.sequence;
let redrawAt = Date.now() + REDRAW_EVERY;
let notBefore = 0;

async function poll() {
  // While a conversation is on its way, the answer could not say whether it changed.
  if (Date.now() < notBefore || $("#stage").inert) return;
  notBefore = Infinity;
  const open = openId() ?? "";
  const changes = await get(inbox.dataset.live, { after: sequence, open }).catch((failure) => failure);
  const error = changes instanceof Error ? changes : null;
  noteOutcome("poll", error);
  notBefore = error?.status === 401 ? Date.now() + SIGNED_OUT_WAIT : 0;
  $("#signed-out").hidden = error?.status !== 401;
  if (error?.status === 403) return location.reload(); // The user no longer belongs to this company.
  if (error) return void (redrawAt = 0);

  if (changes && open === (openId() ?? "") && !$("#stage").inert) {
    sequence = changes.sequence;
    refresh({ thread: changes.thread });
    alertOf(changes.alerts);
  }
  if (Date.now() > redrawAt) {
    refresh({ thread: redrawAt === 0 }); // After a failure; else clock.js sees to the thread.
    redrawAt = Date.now() + REDRAW_EVERY;
  }
}

new Worker(new URL("ticker.js", import.meta.url)).addEventListener("message", poll);
