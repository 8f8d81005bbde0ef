// What the inbox's modules share.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];
export const inbox = $("#inbox");
export const openId = () => $("#conversation")?.dataset.id;
export const urlOf = (id, action = "") => `${inbox.dataset.home}c/${id}/${action && `${action}/`}`;
export const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;
export const announce = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The last position of the open thread that its reader has had before them. Requests that act on it give this. */
export const seen = () => $("#conversation").dataset.seen;

/** Listens for elements that match, now or later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** Has the list, the open thread or both drawn again. */
export function refresh({ list = true, thread = true } = {}) {
  if (list) announce("list-changed");
  if (thread && openId()) announce("thread-changed");
}
