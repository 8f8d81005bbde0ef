// hx-swap="patch": each top element of an answer updates the one with its id. What stays the same is
// left alone, so focus, typed text, ticked boxes and playing audio survive a live update.

import { announce } from "./page.js";

htmx.defineExtension("patch", {
  handleSwap(style, target, fragment) {
    if (style !== "patch") return false;
    const focused = document.activeElement;
    announce("patching");
    for (const wanted of [...fragment.children]) {
      const shown = document.getElementById(wanted.id);
      if (!shown) continue; // The answer is for a conversation that is no longer open.
      patch(shown, wanted);
      htmx.process(shown);
    }
    if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // Its row has moved.
    announce("patched");
    return [];
  },
});

function patch(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) return void (shown.nodeValue = wanted.nodeValue);
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);

  const spare = Map.groupBy(shown.childNodes, keyOf);
  const pairs = [...wanted.childNodes].map((child) => [spare.get(keyOf(child))?.shift(), child]);
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = shown.firstChild;
  for (const [kept, child] of pairs) {
    // Text is moved and elements are not, where there is a choice: a move ends a selection or a hover.
    while (kept?.nodeType === Node.ELEMENT_NODE && next.nodeType === Node.TEXT_NODE) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else shown.insertBefore(kept ?? child, next);
    if (kept) patch(kept, child);
  }
}

const keyOf = (node) => node.id || node.nodeName;
