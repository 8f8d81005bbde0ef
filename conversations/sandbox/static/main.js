// Wires the forms to the control API, and polls for what changed.
import * as api from "./api.js";
import { drawChat, summary } from "./bubbles.js";
import { $, drawOptions } from "./dom.js";
import { drawPanels } from "./panels.js";
import { group, t, translatePage } from "./words.js";

const POLL_MS = 600;
const FILE_KINDS = [
  [/^image\/webp/, "sticker"],
  [/^image\/(jpeg|png)/, "image"],
  [/^video\//, "video"],
  [/^audio\//, "audio"],
];

// The choice lives in the address, so a reload or a link keeps it.
const address = new URLSearchParams(location.hash.slice(1));
let numberId = address.get("number") ?? "";
let userId = address.get("customer") ?? "";
let customer, quotedId, shownCallback;
let latestRefresh = 0;
let queue = Promise.resolve();

const somePhone = () => `+59399${String(Math.floor(Math.random() * 1e7)).padStart(7, "0")}`;

function choose(number, user) {
  [numberId, userId] = [number, user];
  history.replaceState(null, "", `#${new URLSearchParams({ number, customer: user })}`);
  replyTo(null);
}

async function refresh() {
  const mine = ++latestRefresh;
  const overview = await api.get("overview", { phone_number_id: numberId });
  const found = overview.customers.find((one) => one.user_id === userId);
  const chat = found && (await api.get("chat", { phone_number_id: numberId, user_id: userId }));
  if (mine !== latestRefresh) return;
  const number = overview.numbers.find((one) => one.phone_number_id === numberId);
  if (!number && overview.numbers.length) {
    choose(overview.numbers[0].phone_number_id, "");
    return refresh();
  }
  customer = found;
  drawPanels(overview, number, chat);
  drawChat($("messages"), chat?.messages ?? [], { write: (message) => act(() => write(message)), replyTo });
  if ($("number").value !== numberId) $("number").value = numberId;
  if ($("customer").value !== (found ? userId : "")) $("customer").value = found ? userId : "";
  $("new-customer").hidden = Boolean(found);
  const callback = `${numberId} ${number?.webhook_url}`;
  if (callback !== shownCallback) [$("callback-url").value, shownCallback] = [number?.webhook_url ?? "", callback];
}

function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

/** Actions run one after another, so quick messages keep their order and their customer. */
function act(action) {
  queue = queue
    .then(action)
    .then(() => showProblem(""))
    .then(refresh)
    .catch((error) => showProblem(error instanceof TypeError ? t("offline") : error.message));
}

function identity() {
  if (!customer) {
    const [name, phone, username] = ["name", "phone", "username"].map((id) => $(id).value.trim() || null);
    return { name, phone, username };
  }
  return { user_id: customer.user_id, hide_phone: customer.hide_phone };
}

async function write(message) {
  if (message.type === "contacts") {
    const wa_id = customer.wa_id ?? somePhone().slice(1);
    const card = { name: { formatted_name: customer.name }, phones: [{ phone: `+${wa_id}`, wa_id }] };
    message.contacts = [{ ...card, origin: "contact_request" }];
  }
  if (quotedId && message.type !== "reaction") message.context ??= { id: quotedId };
  const { user_id } = await api.post("write", { phone_number_id: numberId, ...identity(), message });
  customer ??= { user_id, hide_phone: !$("phone").value.trim() };
  choose(numberId, user_id);
}

function replyTo(message) {
  quotedId = message?.id;
  $("replying").hidden = !message;
  if (!message) return;
  $("replying-to").textContent = summary(message);
  $("text").focus();
}

function onSubmit(id, handler) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    handler();
  };
}

function takeText() {
  const text = $("text").value.trim();
  $("text").value = "";
  return text;
}

onSubmit("composer", () => {
  const body = takeText();
  if (!body) return;
  act(() =>
    write({ type: "text", text: { body } }).catch((error) => {
      $("text").value ||= body;
      throw error;
    }),
  );
});
$("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
};
$("cancel-reply").onclick = () => replyTo(null);

$("attach").onclick = () => $("file").click();
$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = "";
  if (!file) return;
  const type = FILE_KINDS.find(([pattern]) => pattern.test(file.type))?.[1] ?? "document";
  const more = { document: { filename: file.name }, audio: { voice: false }, sticker: { animated: false } }[type];
  const caption = type === "audio" || type === "sticker" ? "" : takeText();
  act(async () => write({ type, [type]: { ...(await api.upload(file)), ...more, ...(caption && { caption }) } }));
};

$("locate").onclick = () => $("location-dialog").showModal();
$("cancel-location").onclick = () => $("location-dialog").close();
onSubmit("location", () => {
  $("location-dialog").close();
  const point = { latitude: $("latitude").valueAsNumber, longitude: $("longitude").valueAsNumber };
  act(() => write({ type: "location", location: { ...point, name: $("place").value || undefined } }));
});

function switchTo(number, user) {
  choose(number, user);
  $("phone").value = somePhone();
  act(() => {});
}
$("number").onchange = () => switchTo($("number").value, "");
$("customer").onchange = () => switchTo(numberId, $("customer").value);
onSubmit("callback", () =>
  act(() => api.post("numbers", { phone_number_id: numberId, webhook_url: $("callback-url").value })),
);

$("age").onclick = () => act(() => api.post("age-window", { phone_number_id: numberId, user_id: userId }));
$("fault-kind").onchange = () => {
  $("fault-code-field").hidden = !["error", "failed_receipt"].includes($("fault-kind").value);
};
onSubmit("fault", () => {
  const code = $("fault-code-field").hidden ? null : Number($("fault-code").value);
  const fault = { kind: $("fault-kind").value, code, count: Number($("fault-count").value) || null };
  act(() => api.post("faults", { phone_number_id: numberId, ...fault }));
});
$("clear-faults").onclick = () => act(() => api.remove("faults"));

async function poll() {
  try {
    await refresh();
    if ($("problem").textContent === t("offline")) showProblem("");
  } catch (error) {
    console.error(error);
    showProblem(t("offline"));
  }
  setTimeout(poll, POLL_MS);
}

translatePage();
$("text").placeholder = t("message");
$("messages").dataset.empty = t("emptyChat");
drawOptions($("fault-kind"), group("fault"));
drawOptions($("fault-code"), group("code").map(([code, label]) => [code, `${code} · ${label}`]));
$("phone").value = somePhone();
poll();
