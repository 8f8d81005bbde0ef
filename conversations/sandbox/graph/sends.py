"""POST /{phone_number_id}/messages.

A send is judged and logged with no `await` in between, so the log's order is the order of arrival.
"""

import asyncio
import time

from aiohttp import web

from conversations.sandbox import receipts
from conversations.sandbox.errors import GraphError
from conversations.sandbox.faults import SEND_FAULTS, Fault
from conversations.sandbox.graph.access import number_of, parse_body
from conversations.sandbox.identity import USER_ID, new_wamid, wa_id_of
from conversations.sandbox.receipts import Accepted
from conversations.sandbox.rules import messages, template_values
from conversations.sandbox.rules.fields import child, choice, require, text
from conversations.sandbox.rules.media import MediaCheck
from conversations.sandbox.state import WINDOW_SECONDS, Chat, Json, Number, Send, State
from conversations.sandbox.web import STATE, WEBHOOKS, answer

TYPING_SECONDS = 25
FOREVER = 3600


async def post_message(request: web.Request) -> web.Response:
    state = request.app[STATE]
    raw = await request.read()
    body = parse_body(raw)
    if body and "status" in body:
        return _mark_read(state, number_of(request), body)
    to = (body.get("to") or body.get("recipient")) if body else None

    def log(outcome: str, error: GraphError | None = None, wamid: str | None = None) -> None:
        kept, code = b"null" if body is None else raw, error.code if error else None
        state.record(Send(time.time(), request.match_info["id"], to, kept, outcome, code, wamid))

    fault = None
    try:
        sent, entry, failure = _judge(state, number_of(request), body or {})
        fault = state.faults.take(SEND_FAULTS, sent.chat.phone_number_id, sent.chat.wa_id, sent.chat.user_id)
        if fault and fault.kind == "error":
            raise GraphError(fault.code or 131000, http_status=fault.http_status)
    except GraphError as error:
        log("refused", error)
        response = answer(error.as_answer(), error.http_status)
    else:
        if fault and fault.kind == "failed_receipt":
            failure = GraphError(fault.code or 131026)
        if fault and _swallows(fault):
            log("lost")
        else:
            log("failed" if failure else "delivered", failure, sent.wamid)
            if not failure:
                sent.chat.add(entry)
                sent.chat.typing_until = 0
            if not fault or fault.receipts:
                receipts.schedule(state, request.app[WEBHOOKS], sent, failure)
        response = _acceptance(sent, to)
    if state.config.latency:
        await asyncio.sleep(state.config.latency)
    return await _spoil(request, fault, response) if fault else response


def _judge(state: State, number: Number, body: Json) -> tuple[Accepted, Json, GraphError | None]:
    """Raises a refusal, or returns the send, its chat entry and any failure that a receipt will report."""
    choice(body, "messaging_product", ("whatsapp",))
    kind = messages.check_envelope(body)
    chat, by_phone = _recipient(state, number, body)
    check_media, category = MediaCheck(state, number), "service"
    if kind == "template":
        template = template_values.find_sendable(state.wabas[number.waba_id], child(body, kind))
        category = template["category"].lower()
        require(by_phone or category != "authentication", "This template needs a phone number.", 131062)
        content = template_values.fill(template, body[kind], check_media)
    else:
        messages.check_content(kind, body, check_media)
        content = body[kind]

    config, now, failure = state.config, time.time(), check_media.late_failure
    if config.enforce_throughput:
        state.limits.check_throughput(number.phone_number_id, number.throughput)
    if config.enforce_pair_limit:
        state.limits.check_pair(number.phone_number_id, chat.user_id)
    if kind != "template" and config.enforce_window and now - chat.last_written_at > WINDOW_SECONDS:
        failure = GraphError(131047, "More than 24 hours have passed since the customer last replied.")
        if config.window_error == "answer":
            raise failure
    elif kind == "reaction" and not chat.has(content["message_id"]):
        failure = GraphError(131009, "The message to react to was not found.")

    sent = Accepted(number, chat, new_wamid(), by_phone, kind, category, body.get("biz_opaque_callback_data"))
    entry = {"id": sent.wamid, "from": "business", "at": now, "type": kind, "content": content}
    if body.get("context") and kind != "template":
        entry["reply_to"] = body["context"]["message_id"]
    return sent, entry, failure


def _recipient(state: State, number: Number, body: Json) -> tuple[Chat, bool]:
    if body.get("to"):
        wa_id = wa_id_of(str(body["to"]))
        require(wa_id, "The phone number is malformed.", 131009)
        require(wa_id != number.digits, "Sender and recipient phone number is the same.", 131021)
        return state.chat(number.phone_number_id, wa_id, None), True
    require(body.get("recipient"), "The parameter to or recipient is required.")
    user_id = text(body, "recipient")
    require(USER_ID.fullmatch(user_id), "The recipient is not a business-scoped user ID.", 131009)
    return state.chat(number.phone_number_id, None, user_id), False


def _acceptance(sent: Accepted, to: object) -> web.Response:
    known_as = {"wa_id": sent.chat.wa_id} if sent.by_phone else {"user_id": sent.chat.user_id}
    message = {"id": sent.wamid}
    if sent.message_type == "template":
        message["message_status"] = "accepted"
    contact = {"input": str(to), **known_as}
    return answer({"messaging_product": "whatsapp", "contacts": [contact], "messages": [message]})


def _swallows(fault: Fault) -> bool:
    return fault.kind == "lost" or (fault.kind in ("server_error", "disconnect") and not fault.delivered)


async def _spoil(request: web.Request, fault: Fault, response: web.Response) -> web.Response:
    silent = fault.kind in ("timeout", "lost")
    # A silent handler is cancelled as soon as its client gives up.
    await asyncio.sleep(FOREVER if silent and fault.seconds is None else fault.seconds or 0)
    if fault.kind == "server_error":
        page = "<html><body>Sorry, something went wrong.</body></html>"
        return web.Response(status=fault.http_status or 500, text=page, content_type="text/html")
    if (silent or fault.kind == "disconnect") and request.transport:
        request.transport.abort()
    return response


def _mark_read(state: State, number: Number, body: Json) -> web.Response:
    choice(body, "messaging_product", ("whatsapp",))
    choice(body, "status", ("read",))
    wamid = text(body, "message_id")
    chat = state.chats_by_inbound_id.get(wamid)
    if chat is None or chat.phone_number_id != number.phone_number_id:
        raise GraphError(100, f"Message ID '{wamid}' does not exist.")
    if "typing_indicator" in body:
        choice(child(body, "typing_indicator"), "type", ("text",))
        chat.typing_until = time.time() + TYPING_SECONDS
    reached = False
    for entry in reversed(chat.messages):
        reached = reached or entry["id"] == wamid
        if reached and entry["from"] == "customer":
            entry["read"] = True
    return answer({"success": True})
