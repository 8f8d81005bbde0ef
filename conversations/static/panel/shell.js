// Toasts, and the words for a request that failed. An element with data-quiet handles its own failures.

const toasts = document.getElementById("toasts");

/** `action` adds a button: { words, run }. */
export function toast(text, tone = "", action = null) {
  [...toasts.children].find((shown) => shown.firstChild.textContent === text)?.remove();
  const line = Object.assign(document.createElement("p"), { className: `toast ${tone}`, textContent: text });
  if (action) line.append(Object.assign(document.createElement("button"), { textContent: action.words, onclick: action.run }));
  toasts.append(line);
  present(line);
}

export function failureWords(status, type, text) {
  const words = document.body.dataset;
  if (!status) return words.offline;
  if (status === 401) return words.signedOut;
  return type?.startsWith("text/plain") ? text : words.failed;
}

/** From the cookie, since signing in again in another tab changes it. */
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];

/** The page names its user, since someone else may have signed in from another tab. */
export const requestHeaders = () => ({ "X-CSRFToken": csrfToken(), "X-Panel-User": document.body.dataset.user, "HX-Request": "true" });

function present(line) {
  toasts.togglePopover(false); // Showing it again lifts it above an open dialog.
  toasts.togglePopover(true);
  line.addEventListener("click", () => line.remove());
  setTimeout(() => line.remove(), line.matches(".error, :has(button)") ? 9000 : 4000);
}

[...toasts.children].forEach(present);
document.addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, requestHeaders()));

for (const name of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(name, ({ detail: { xhr, elt } }) => {
    if (elt.matches("[data-quiet]")) return;
    toast(failureWords(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText), "error");
  });
}
