"""A customer writes to a business number."""

import time

from conversations.sandbox.errors import ControlError
from conversations.sandbox.identity import USER_ID, new_id, new_wamid, wa_id_of
from conversations.sandbox.media_store import webhook_fields
from conversations.sandbox.state import Chat, Json, Number, State
from conversations.sandbox.webhooks import Webhooks, messages_value


def write(state: State, webhooks: Webhooks, number: Number, given: Json) -> Json:
    if ("text" in given) == ("message" in given):
        raise ControlError("Give exactly one of text and message.")
    content: Json = given.get("message", {"type": "text", "text": {"body": given.get("text")}})
    kind = content.get("type")
    if not isinstance(kind, str) or not isinstance(content.get("id", ""), str):
        raise ControlError("message needs a type, and its id must be text.")
    chat = _chat_of(state, number, given)
    timestamp = int(given.get("timestamp", time.time()))
    message = {"from_user_id": chat.user_id, "id": new_wamid(), "timestamp": str(timestamp), **content}
    if chat.wa_id and not chat.hide_phone:
        message["from"] = chat.wa_id
    if isinstance(content.get(kind), dict) and (media := state.media.get(str(content[kind].get("id")))):
        media.phone_number_id = media.phone_number_id or number.phone_number_id
        message[kind] = {**webhook_fields(media), **content[kind]}

    entry = {
        "id": message["id"],
        "from": "customer",
        "at": timestamp,
        "type": kind,
        "content": message.get(kind),
    }
    if isinstance(context := message.get("context"), dict) and "id" in context:
        entry["reply_to"] = context["id"]
        message["context"] = {"from": number.digits, **context}
    chat.add(entry)
    state.chats_by_inbound_id[message["id"]] = chat
    value = messages_value(number, messages=[message])
    if kind != "system":
        chat.last_written_at = max(chat.last_written_at, min(timestamp, time.time()))
        value["contacts"] = [chat.contact(with_phone=not chat.hide_phone)]
    webhooks.post_change(number, "messages", value, chat.user_id)
    return {"wamid": message["id"], "user_id": chat.user_id}


def _chat_of(state: State, number: Number, given: Json) -> Chat:
    wa_id, user_id = None, given.get("user_id")
    if "phone" in given and not (wa_id := wa_id_of(given["phone"])):
        raise ControlError("phone must be an international number, such as +593990000001.")
    if user_id is not None and not USER_ID.fullmatch(user_id):
        raise ControlError("user_id must look like EC.1000000000000001.")
    if not wa_id and not user_id:
        user_id = f"EC.{new_id()}"
    chat = state.chat(number.phone_number_id, wa_id, user_id)
    chat.wa_id = wa_id or chat.wa_id
    chat.name = given.get("name", chat.name) or "Cliente"
    chat.username = given.get("username", chat.username)
    # A webhook shows the phone only when this call gives it, so the caller decides its shape.
    chat.hide_phone = given.get("hide_phone", wa_id is None)
    return chat
