// WhatsApp's text formatting: *bold*, _italic_, ~struck~, `code`, ```monospace``` and links.
import { el } from "./dom.js";

const TAGS = { "*": "strong", _: "em", "~": "s" };
const TOKEN = /```([^]+?)```|`([^`\n]+)`|(https?:\/\/[^\s]*[^\s.,;:!?)])|(?<![\p{L}\p{N}])([*_~])(\S|\S[^\n]*?\S)\4(?![\p{L}\p{N}])/gu;

export function link(url, properties, ...children) {
  if (!/^https?:\/\//.test(url)) return el("span", properties, ...children);
  return el("a", { href: url, target: "_blank", rel: "noreferrer", ...properties }, ...children);
}

export function formatted(text) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    const [whole, block, code, url, mark, inner] = match;
    nodes.push(text.slice(done, match.index));
    if (url) nodes.push(link(url, {}, url));
    else if (mark) nodes.push(el(TAGS[mark], {}, formatted(inner)));
    else nodes.push(el("code", {}, block ?? code));
    done = match.index + whole.length;
  }
  return [...nodes, text.slice(done)];
}
