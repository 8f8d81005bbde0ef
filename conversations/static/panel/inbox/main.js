// The inbox. Its modules meet through events on the document: opened, drafted, patching, patched and done.

import { toast } from "../shell.js";
import "./patch.js";
import "./clock.js";
import "./saved_replies.js"; // Before the composer, so that it sees Enter first
import "./composer.js";
import "./sending.js";
import "./live.js";
import "./shortcuts.js";
import { open } from "./navigation.js";
import { announce, on, refresh } from "./page.js";

document.addEventListener("done", ({ detail }) => {
  if (detail.toast) toast(detail.toast);
  if (detail.open) open(detail.open);
  refresh();
});
on("done", ".add-label", (form) => form.reset());
announce("opened", {});
