// Draws everything around the chat.
import { $, draw, drawOptions, el } from "./dom.js";
import { language, t } from "./words.js";

const dayAndTime = new Intl.DateTimeFormat(language, { weekday: "long", hour: "numeric", minute: "2-digit" });
const line = (left, right, className = "") => el("li", {}, el("span", {}, left), el("span", { className }, right));

function status(node, good, text) {
  node.classList.toggle("good", good);
  draw(node, text, () => [text]);
}

function customerLabel({ name, wa_id, username, hide_phone }) {
  const address = wa_id && !hide_phone ? `+${wa_id}` : username ? `@${username}` : t("noPhone");
  return name ? `${name} · ${address}` : address;
}

export function drawPanels(overview, number, chat) {
  const { numbers, customers, faults, sends } = overview;
  drawOptions($("number"), numbers.map((n) => [n.phone_number_id, `${n.verified_name} · ${n.display_phone_number}`]));
  drawOptions($("customer"), [["", t("newCustomer")], ...customers.map((c) => [c.user_id, customerLabel(c)])]);

  const business = number?.verified_name ?? t("noNumber");
  $("business").textContent = business;
  $("avatar").textContent = [...business][0];
  $("presence").textContent = chat?.typing ? t("typing") : (number?.display_phone_number ?? "");

  const stuck = overview.pending_webhooks && overview.webhook_error;
  if (!number?.webhook_url) status($("webhook-status"), false, t("noCallback"));
  else if (stuck) status($("webhook-status"), false, `${t("retrying")} ${overview.pending_webhooks} (${stuck})`);
  else status($("webhook-status"), true, t("allAnswered"));

  const closesAt = chat?.window_closes_at;
  const windowText = closesAt ? `${t("windowOpen")} ${dayAndTime.format(closesAt * 1000)}` : t("windowClosed");
  status($("window-status"), Boolean(closesAt), windowText);
  $("age").disabled = !closesAt;

  $("clear-faults").disabled = !faults.length;
  draw($("faults"), faults, () =>
    faults.map(({ kind, code, count }) => line(`${t(`fault.${kind}`)} ${code ?? ""}`, `× ${count ?? "∞"}`)),
  );
  draw($("sends"), sends, () =>
    sends.length
      ? sends.map(({ to, outcome, code }) => line(`${to ?? "—"}`, `${t(`outcome.${outcome}`)} ${code ?? ""}`, outcome))
      : [el("li", { className: "hint" }, t("noSends"))],
  );
}
