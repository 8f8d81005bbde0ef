// What the inbox's modules share.

import { csrfToken, failureWords } from "../shell.js";

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];
export const inbox = $("#inbox");
export const openId = () => $("#conversation")?.dataset.id;
export const urlOf = (id, action = "") => `${inbox.dataset.home}c/${id}/${action && `${action}/`}`;
export const hasKeyboard = () => matchMedia("(pointer: fine)").matches;
export const announce = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));

/** Listens for elements that match, now or later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** Rejects with words for the user. */
export async function post(url, fields = {}) {
  const body = fields instanceof FormData ? fields : new URLSearchParams(fields);
  const headers = { "X-CSRFToken": csrfToken(), "HX-Request": "true" };
  const response = await fetch(url, { method: "POST", body, headers }).catch(() => null);
  if (response?.ok) return response;
  throw new Error(failureWords(response?.status, response?.headers.get("Content-Type"), await response?.text()));
}

export function refresh({ list = true, thread = true } = {}) {
  if (list) htmx.trigger("#filters", "refresh");
  if (thread && openId()) htmx.trigger("#refresher", "refresh");
}
