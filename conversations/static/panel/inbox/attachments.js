// Files are uploaded as they are attached, so that a refusal comes at once and a draft can hold them.

import { toast } from "../shell.js";
import { changeDraft, newKey, readDraft } from "./drafts.js";
import { $, announce, inbox, on, openId, post, urlOf } from "./page.js";

const uploading = new Set();
const thumbnails = new Map();
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const hasFiles = (event) => event.dataTransfer.types.includes("Files");

export const isUploading = (id) => [...uploading].some((upload) => upload.id === id);

async function attach(files) {
  const id = openId();
  const uploads = [...files].map((file) => ({ id, file }));
  $('.modes [data-mode="reply"]').click();
  for (const upload of uploads) uploading.add(upload);
  announce("drafted");
  for (const upload of uploads) {
    const body = new FormData();
    body.append("file", upload.file);
    try {
      const stored = await (await post(urlOf(id, "upload"), body)).json();
      if (stored.message_type === "image") thumbnails.set(stored.media_id, URL.createObjectURL(upload.file));
      changeDraft(id, { files: [...readDraft(id).files, stored], key: newKey() });
    } catch (error) {
      toast(`${upload.file.name}: ${error.message}`, "error");
    }
    uploading.delete(upload);
    announce("drafted");
  }
}

function chip(name, before, after) {
  const element = make("div", { className: "attached" });
  element.append(...[before, make("span", { className: "truncate", textContent: name }), after].filter(Boolean));
  return element;
}

export function showAttachments(files) {
  const ready = files.map(({ media_id, filename }) => {
    const label = `${inbox.dataset.remove} ${filename}`;
    const remove = make("button", { type: "button", className: "button ghost square small", textContent: "×", ariaLabel: label, value: media_id });
    return chip(filename, thumbnails.has(media_id) && make("img", { src: thumbnails.get(media_id), alt: "" }), remove);
  });
  const waiting = [...uploading].filter(({ id }) => id === openId());
  $("#attachments").replaceChildren(...ready, ...waiting.map(({ file }) => chip(file.name, make("span", { className: "spinner" }))));
}

on("click", "#attach", () => $("#files").click());
on("change", "#files", (input) => {
  attach(input.files);
  input.value = "";
});
on("click", ".attached button", (button) => {
  const files = readDraft(openId()).files.filter((file) => file.media_id !== button.value);
  changeDraft(openId(), { files, key: newKey() });
});
on("paste", "#reply", (box, event) => {
  // Cells copied from a spreadsheet come as text and as a picture of themselves.
  if (!event.clipboardData.files.length || event.clipboardData.types.includes("text/plain")) return;
  event.preventDefault();
  attach(event.clipboardData.files);
});
on("dragover", ".talk", (talk, event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  talk.classList.add("dragging");
});
on("dragleave", ".talk", (talk) => talk.classList.remove("dragging"));
on("drop", ".talk", (talk, event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  talk.classList.remove("dragging");
  attach(event.dataTransfer.files);
});
