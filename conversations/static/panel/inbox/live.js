// Asks each second whether anything has changed, and draws again only when it has.

import { alertOf } from "./alerts.js";
import { isSearching } from "./list.js";
import { $, inbox, openId, refresh } from "./page.js";

const REDRAW_EVERY = 60_000; // Time alone moves a conversation between views, with no event.
const SIGNED_OUT_WAIT = 3000;
const TIMEOUT = 15_000;
let sequence = inbox.dataset.sequence;
let redrawAt = Date.now() + REDRAW_EVERY;
let notBefore = 0;
let failures = 0;

async function poll() {
  // While a conversation is on its way, the answer could not say whether it changed.
  if (Date.now() < notBefore || $("#stage").inert) return;
  notBefore = Infinity;
  const open = openId() ?? "";
  const [status, changes] = await ask({ after: sequence, open });
  const isUp = status === 200 || status === 204;
  failures = isUp || status === 401 ? 0 : failures + 1;
  notBefore = status === 401 ? Date.now() + SIGNED_OUT_WAIT : 0;
  $("#signed-out").hidden = status !== 401;
  $("#offline").hidden = failures < 2;
  if (status === 403) return location.assign(inbox.dataset.home);
  if (!isUp) return void (redrawAt = 0);

  const isStale = Date.now() > redrawAt;
  if (changes && open === (openId() ?? "") && !$("#stage").inert) {
    sequence = changes.sequence;
    // A search is dear, and its results should hold still while they are read.
    refresh({ list: !isSearching(), thread: changes.thread });
    alertOf(changes.alerts);
  }
  if (isStale) {
    refresh({ list: !isSearching(), thread: redrawAt === 0 }); // After a failure; else clock.js sees to it.
    redrawAt = Date.now() + REDRAW_EVERY;
  }
}

async function ask(values) {
  try {
    const options = { headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(TIMEOUT) };
    const response = await fetch(`${inbox.dataset.live}?${new URLSearchParams(values)}`, options);
    return [response.status, response.status === 200 ? await response.json() : null];
  } catch {
    return [0, null];
  }
}

new Worker(new URL("ticker.js", import.meta.url)).addEventListener("message", poll);
for (const name of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(name, ({ target }) => target.matches("[data-quiet]") && (redrawAt = 0));
}
