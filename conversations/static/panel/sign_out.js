// Drafts and the outbox hold what was said to customers, so they must not outlast a sign-out on a shared computer.

import { storedNamesOf } from "./stored_names.js";

const { action, user, question } = document.getElementById("sign-out-script").dataset;

document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("action") !== action) return;
  const names = storedNamesOf(user);
  if (names.length && !confirm(question)) return event.preventDefault();
  for (const name of names) localStorage.removeItem(name);
}, { capture: true });
