// Draws the chat as the customer's phone would.
import { draw, el } from "./dom.js";
import { formatted, link } from "./format.js";
import { language, t } from "./words.js";

const EMOJI = ["👍", "❤️", "😂"];
const clock = new Intl.DateTimeFormat(language, { timeStyle: "short" });

const words = (text, className = "") => text && el("p", { className }, formatted(String(text)));
const small = (text) => text && el("small", {}, text);
const card = (...children) => el("div", { className: "card" }, ...children);
const choice = (onclick, ...label) => el("button", { type: "button", className: "choice", onclick }, ...label);

function media(kind, content) {
  // The sandbox never fetches a link, and neither does its page.
  if (content.link) return link(content.link, { className: "card" }, `📎 ${content.filename ?? content.link}`);
  const src = `/sandbox/media/${encodeURIComponent(content.id)}`;
  if (kind === "image" || kind === "sticker") return el("img", { src, alt: content.caption ?? kind });
  if (kind === "audio" || kind === "video") return el(kind, { src, controls: true });
  const name = content.filename ?? kind;
  return el("a", { className: "card", href: src, download: name }, `📄 ${name}`);
}

const place = ({ name, address, latitude, longitude }) =>
  card(`📍 ${name ?? ""}`, small(address), small(`${latitude}, ${longitude}`));

function header(content) {
  if (!content) return null;
  const kind = content.type.toLowerCase();
  if (kind === "text") return words(content.text, "heading");
  return kind === "location" ? place(content.location) : media(kind, content[kind]);
}

function templateButton(button, answer) {
  const { type, text, payload, url } = button;
  if (type === "quick_reply") return choice(() => answer({ type: "button", button: { payload, text } }), text);
  if (type === "request_contact_info") return choice(() => answer({ type: "contacts" }), t("shareContact"));
  return link(url ?? "", { className: "choice" }, text);
}

function interactiveButtons({ type, action }, answer) {
  const pick = (kind, picked) => () => answer({ type: "interactive", interactive: { type: kind, [kind]: picked } });
  switch (type.toLowerCase()) {
    case "button":
      return action.buttons.map(({ reply }) => choice(pick("button_reply", reply), reply.title));
    case "list": {
      const sections = action.sections.flatMap(({ title, rows }) => [
        small(title),
        ...rows.map((row) => choice(pick("list_reply", row), row.title, small(row.description))),
      ]);
      return [el("details", {}, el("summary", { className: "choice" }, action.button), sections)];
    }
    case "cta_url":
      return [link(action.parameters.url, { className: "choice" }, `↗ ${action.parameters.display_text}`)];
    default:
      return [choice(() => answer({ type: "contacts" }), t("shareContact"))];
  }
}

/** The message's own words, as a quote of it shows them. */
export function summary({ type, content }) {
  const found = content?.body?.text ?? content?.body ?? content?.caption ?? content?.text ?? content?.[content.type]?.title;
  return String(found ?? `[${type}]`);
}

function contents(message) {
  const { type, content } = message;
  if (!content) return [words(summary(message))];
  if (["image", "video", "audio", "sticker", "document"].includes(type)) {
    return [media(type, content), words(content.caption)];
  }
  if (type === "location") return [place(content)];
  if (type === "contacts" && Array.isArray(content)) {
    return content.map((who) => card(`👤 ${who?.name?.formatted_name ?? ""}`, small(who?.phones?.[0]?.phone)));
  }
  return [header(content.header), words(summary(message)), small(content.footer?.text ?? content.footer)];
}

function buttons({ id, type, content }, actions) {
  const answer = (message) => actions.write({ ...message, context: { id } });
  if (type === "template") return (content.buttons ?? []).map((button) => templateButton(button, answer));
  return type === "interactive" ? interactiveButtons(content, answer) : [];
}

function tools(message, mine, actions) {
  const tool = (label, sign, onclick) => el("button", { type: "button", ariaLabel: label, title: label, onclick }, sign);
  // The same emoji again takes the reaction back.
  const react = (emoji) => () =>
    actions.write({ type: "reaction", reaction: { message_id: message.id, ...(emoji !== mine && { emoji }) } });
  return el(
    "div",
    { className: "tools" },
    EMOJI.map((emoji) => tool(`${t("react")} ${emoji}`, emoji, react(emoji))),
    tool(t("reply"), "↩", () => actions.replyTo(message)),
  );
}

function bubble({ message, quoted, reactions }, actions) {
  const mine = message.from === "customer";
  const emoji = Object.values(reactions).join("");
  const ticks = message.read ? { className: "ticks read", title: t("read") } : { className: "ticks" };
  return [
    quoted && el("blockquote", {}, quoted),
    contents(message),
    el("div", { className: "meta" }, clock.format(message.at * 1000), mine && el("span", ticks, "✓✓")),
    !mine && buttons(message, actions),
    emoji && el("span", { className: "reactions" }, emoji),
    !mine && tools(message, reactions.customer, actions),
  ];
}

export function drawChat(list, messages, actions) {
  const views = new Map();
  for (const message of messages) {
    if (message.type === "reaction") {
      const target = views.get(message.content?.message_id);
      if (target) target.reactions[message.from] = message.content.emoji ?? "";
    } else {
      const quoted = views.get(message.reply_to);
      views.set(message.id, { message, quoted: quoted && summary(quoted.message), reactions: {} });
    }
  }
  for (const node of [...list.children]) if (!views.has(node.id)) node.remove();
  const toEnd = () => (list.scrollTop = list.scrollHeight);
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 60;
  let follow = false;
  for (const [id, view] of views) {
    let node = document.getElementById(id);
    if (!node) {
      node = list.appendChild(el("div", { id, className: `bubble ${view.message.from}`, tabIndex: -1 }));
      follow ||= atEnd || view.message.from === "customer";
      // A picture takes its height only once it has loaded.
      if (follow) node.addEventListener("load", toEnd, { capture: true, once: true });
    }
    draw(node, view, () => bubble(view, actions));
  }
  if (follow) toEnd();
}
