// Files are uploaded as they are attached, so that a refusal comes at once and a draft can hold them.

import { toast } from "../shell.js";
import { changeDraft, readDraft } from "./drafts.js";
import { $, announce, inbox, make, on, openId, urlOf } from "./page.js";
import { post } from "./requests.js";

const uploading = new Set();
const thumbnails = new Map();
const hasFiles = (event) => event.dataTransfer.types.includes("Files");

export const isUploading = (id) => [...uploading].some((upload) => upload.id === id);

/** After a merge, a file that is on its way joins the draft of the conversation that remains. */
export function moveUploads(from, to) {
  for (const upload of uploading) if (upload.id === from) upload.id = to;
}

async function attach(files) {
  if ($("#composer").dataset.mode === "note") return toast(inbox.dataset.noFilesInNotes, "error");
  const uploads = [...files].map((file) => ({ id: openId(), file, controller: new AbortController() }));
  for (const upload of uploads) uploading.add(upload);
  announce("drafted");
  for (const upload of uploads) await send(upload); // One at a time keeps their order.
}

async function send(upload) {
  const { file, controller: { signal } } = upload;
  const body = new FormData();
  body.append("file", file);
  try {
    // A large file on a slow line takes minutes, so there is no timeout. Its chip can stop it.
    const stored = await post(urlOf(upload.id, "upload"), body, { signal, timeout: null });
    if (stored.message_type === "image") thumbnails.set(stored.media_id, URL.createObjectURL(file));
    changeDraft(upload.id, { files: [...readDraft(upload.id).files, stored] });
  } catch (error) {
    if (!signal.aborted) toast(`${file.name}: ${error.message}`, "error");
  }
  finish(upload);
}

function finish(upload) {
  upload.controller.abort();
  uploading.delete(upload);
  announce("drafted");
}

function chip(name, picture, remove) {
  const element = make("div", { className: "attached" });
  const button = make("button", { type: "button", className: "button ghost square small", textContent: "×", onclick: remove });
  button.setAttribute("aria-label", `${inbox.dataset.remove} ${name}`);
  element.append(...[picture, make("span", { className: "truncate", textContent: name }), button].filter(Boolean));
  return element;
}

export function showAttachments(files) {
  const id = openId();
  const ready = files.map(({ media_id, filename }) => {
    const remove = () => changeDraft(id, { files: readDraft(id).files.filter((file) => file.media_id !== media_id) });
    return chip(filename, thumbnails.has(media_id) && make("img", { src: thumbnails.get(media_id), alt: "" }), remove);
  });
  const waiting = [...uploading].filter((upload) => upload.id === id);
  const spinners = waiting.map((upload) => chip(upload.file.name, make("span", { className: "spinner" }), () => finish(upload)));
  $("#attachments").replaceChildren(...ready, ...spinners);
}

on("click", "#attach", () => $("#files").click());
on("change", "#files", (input) => {
  attach(input.files);
  input.value = "";
});
on("paste", ".composer textarea", (box, event) => {
  // Cells copied from a spreadsheet come as text and as a picture of themselves.
  if (!event.clipboardData.files.length || event.clipboardData.types.includes("text/plain")) return;
  event.preventDefault();
  attach(event.clipboardData.files);
});
on("dragover", ".talk", (talk, event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  talk.classList.toggle("dragging", $("#composer").dataset.mode === "reply");
});
on("dragleave", ".talk", (talk) => talk.classList.remove("dragging"));
on("drop", ".talk", (talk, event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  talk.classList.remove("dragging");
  attach(event.dataTransfer.files);
});
addEventListener("beforeunload", (event) => uploading.size && event.preventDefault());
