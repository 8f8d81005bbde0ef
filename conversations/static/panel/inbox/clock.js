// Running clocks, by the server's time, since a laptop's may be wrong.

import { $$, inbox, refresh } from "./page.js";

const SOON = 2 * 3600;
const skew = Date.parse(inbox.dataset.now) - Date.now();
const secondsUntil = (time) => Math.max(0, Math.round((Date.parse(time) - Date.now() - skew) / 1000));
const twoDigits = (number) => String(number).padStart(2, "0");

function tick() {
  for (const clock of $$("[data-until]")) {
    const left = secondsUntil(clock.dataset.until);
    const [hours, minutes] = [Math.floor(left / 3600), Math.floor(left / 60) % 60];
    const exact = `${hours}:${twoDigits(minutes)}:${twoDigits(left % 60)}`;
    const text = "seconds" in clock.dataset ? exact : `${hours ? `${hours} h ` : ""}${minutes} min`;
    if (clock.textContent !== text) clock.textContent = text;
    clock.toggleAttribute("data-soon", left < SOON);
  }
  for (const warning of $$("[data-ends]")) warning.hidden = !secondsUntil(warning.dataset.ends);
}

tick();
document.addEventListener("redrawn", tick);
document.addEventListener("opened", tick);
setInterval(() => {
  tick();
  if ($$("[data-outdated-at]").some((part) => !secondsUntil(part.dataset.outdatedAt))) refresh();
}, 1000);
