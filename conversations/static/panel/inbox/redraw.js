// Updates parts of the page in place, so that the focus, typed text, ticked boxes and playing audio survive.

import { Idiomorph } from "../../vendor/idiomorph-0.8.0/idiomorph.esm.js";
import { announce, make } from "./page.js";

const callbacks = {
  // data-users names the attribute of a field that is its user's to change, and not the server's.
  beforeAttributeUpdated: (name, element) => element.dataset?.users !== name,
};

export const parse = (html) => make("template", { innerHTML: html }).content;

/** Each top element of the fragment updates the one that has its id. */
export function redraw(fragment) {
  announce("redrawing");
  for (const wanted of [...fragment.children]) Idiomorph.morph(document.getElementById(wanted.id), wanted, { callbacks });
  announce("redrawn");
}
