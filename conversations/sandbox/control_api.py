"""The control API under /sandbox/, which tests and the page drive."""

import time
from dataclasses import asdict, replace

import orjson
from aiohttp import web

from conversations.sandbox import catalog, customer, media_store
from conversations.sandbox.control_input import (
    ANYTHING,
    CHANCE,
    FLAG,
    HTTP_URL,
    OBJECT,
    SECONDS,
    TEMPLATE,
    TEXT,
    WORD,
    between,
    list_of,
    one_of,
    read,
)
from conversations.sandbox.errors import ControlError, GraphError
from conversations.sandbox.faults import MEDIA_FAULTS, SEND_FAULTS, Fault
from conversations.sandbox.graph.accounts import TIERS
from conversations.sandbox.identity import wa_id_of
from conversations.sandbox.state import WINDOW_SECONDS, Chat, Json, Number, State, Waba
from conversations.sandbox.web import STATE, WEBHOOKS, answer

routes = web.RouteTableDef()

CREDENTIALS = ("phone_number_id", "waba_id", "access_token", "app_secret")
NUMBER = dict.fromkeys((*CREDENTIALS, "display_phone_number", "verified_name"), WORD) | {
    "webhook_url": HTTP_URL,
    "throughput": between(0.01, 10**9),
    "messaging_limit": one_of(*TIERS, *TIERS.values(), "TIER_UNLIMITED"),
}
CUSTOMER = {"phone_number_id": WORD, "phone": WORD, "user_id": WORD}
WRITE = CUSTOMER | {
    "name": TEXT,
    "username": TEXT,
    "text": TEXT,
    "message": OBJECT,
    "timestamp": between(0, 10**11),
    "hide_phone": FLAG,
}
FAULT = {
    "kind": one_of(*SEND_FAULTS, *MEDIA_FAULTS),
    "phone_number_id": WORD,
    "to": WORD,
    "count": between(1, 10**9, whole=True),
    "probability": CHANCE,
    "code": between(1, 10**9, whole=True),
    "http_status": between(400, 599, whole=True),
    "seconds": SECONDS,
    "receipts": FLAG,
    "delivered": FLAG,
}
CONFIG = {
    "latency": SECONDS,
    "receipts": list_of(one_of("sent", "delivered", "read", "played")),
    "receipt_delay": SECONDS,
    "repeat_receipts": CHANCE,
    "shuffle_receipts": FLAG,
    "seed": between(0, 2**63, whole=True),
    "enforce_throughput": FLAG,
    "enforce_pair_limit": FLAG,
    "enforce_window": FLAG,
    "window_error": one_of("receipt", "answer"),
    "template_page_size": between(1, 10_000, whole=True),
    "template_review": one_of("approve", "reject", "manual"),
}


def put_number(state: State, given: Json) -> Number:
    number = state.numbers.get(given["phone_number_id"])
    if number is None:
        if missing := [key for key in CREDENTIALS if key not in given]:
            raise ControlError(f"A new number needs {', '.join(missing)}.")
        shown = f"+1 555-000-{len(state.numbers) + 1:04}"
        number = state.numbers[given["phone_number_id"]] = Number(**{"display_phone_number": shown, **given})
    if given.get("access_token", number.access_token) != number.access_token:
        number.dead_tokens.append(number.access_token)
    # Changed in place, so that webhooks already waiting go to the new URL with the new secret.
    for key, value in given.items():
        setattr(number, key, value)
    if number.waba_id not in state.wabas:
        state.wabas[number.waba_id] = Waba(number.waba_id)
        catalog.replace_all(state.wabas[number.waba_id], catalog.starter_templates())
    return number


def _number(request: web.Request, given: Json) -> Number:
    number = request.app[STATE].numbers.get(given.get("phone_number_id", ""))
    if number is None:
        raise ControlError("No number has this phone_number_id. Add it with POST /sandbox/numbers.")
    return number


def _chat(request: web.Request, given: Json) -> Chat:
    number, wa_id = _number(request, given), wa_id_of(given.get("phone", ""))
    chat = request.app[STATE].find_chat(number.phone_number_id, wa_id, given.get("user_id"))
    if chat is None:
        raise ControlError("This number has no chat with that phone or user_id.")
    return chat


def public_number(number: Number) -> Json:
    secret = ("access_token", "app_secret", "dead_tokens")
    return {key: value for key, value in asdict(number).items() if key not in secret}


@routes.post("/sandbox/numbers")
async def add_number(request: web.Request) -> web.Response:
    given = await read(request, NUMBER, ["phone_number_id"], nullable=["webhook_url"])
    return web.json_response(public_number(put_number(request.app[STATE], given)))


@routes.post("/sandbox/templates")
async def set_templates(request: web.Request) -> web.Response:
    given = await read(request, {"waba_id": WORD, "templates": list_of(TEMPLATE)}, ["waba_id", "templates"])
    waba = request.app[STATE].wabas.setdefault(given["waba_id"], Waba(given["waba_id"]))
    catalog.replace_all(waba, given["templates"])
    return web.json_response({"templates": list(waba.templates.values())})


@routes.post("/sandbox/template-status")
async def set_template_status(request: web.Request) -> web.Response:
    rules = dict.fromkeys(("waba_id", "name", "language", "status", "reason"), WORD)
    given = await read(request, rules, ["waba_id", "name", "status"])
    waba = request.app[STATE].wabas.get(given["waba_id"], Waba(""))
    found = [
        template
        for template in waba.templates.values()
        if template["name"] == given["name"] and given.get("language") in (None, template["language"])
    ]
    if not found:
        raise ControlError("That account has no such template.")
    for template in found:
        catalog.set_status(
            request.app[WEBHOOKS], waba, template, given["status"].upper(), given.get("reason", "NONE")
        )
    return web.json_response({"templates": found})


@routes.post("/sandbox/write")
async def write(request: web.Request) -> web.Response:
    given = await read(request, WRITE, ["phone_number_id"])
    return web.json_response(
        customer.write(request.app[STATE], request.app[WEBHOOKS], _number(request, given), given)
    )


@routes.post("/sandbox/webhook")
async def post_webhook(request: web.Request) -> web.Response:
    rules = {"phone_number_id": WORD, "field": WORD, "value": ANYTHING}
    given = await read(request, rules, rules)
    request.app[WEBHOOKS].post_change(_number(request, given), given["field"], given["value"])
    return answer({})


@routes.post("/sandbox/media")
async def add_media(request: web.Request) -> web.Response:
    mime_type = request.headers.get("Content-Type", "application/octet-stream")
    try:
        media = await media_store.store(request.app[STATE], request.content.read, mime_type, None)
    except GraphError as error:
        raise ControlError(error.details) from error
    return answer(media_store.webhook_fields(media))


@routes.get("/sandbox/chat")
async def chat(request: web.Request) -> web.Response:
    found, now = _chat(request, dict(request.query)), time.time()
    closes_at = found.last_written_at + WINDOW_SECONDS
    return web.json_response(
        {
            "user_id": found.user_id,
            "window_closes_at": closes_at if closes_at > now else None,
            "typing": found.typing_until > now,
            "messages": found.messages,
        }
    )


@routes.post("/sandbox/age-window")
async def age_window(request: web.Request) -> web.Response:
    given = await read(request, CUSTOMER | {"hours": between(0, 10**6)}, ["phone_number_id"])
    _chat(request, given).last_written_at -= given.get("hours", 25) * 3600
    return answer({})


@routes.post("/sandbox/faults")
async def add_fault(request: web.Request) -> web.Response:
    fault = Fault(**await read(request, FAULT, ["kind"], nullable=["count"]))
    if fault.to and fault.kind in MEDIA_FAULTS:
        raise ControlError("A media fault takes no `to`: a file belongs to a number, not to a customer.")
    request.app[STATE].faults.waiting.append(fault)
    return web.json_response(asdict(fault))


@routes.delete("/sandbox/faults")
async def clear_faults(request: web.Request) -> web.Response:
    request.app[STATE].faults.waiting.clear()
    return answer({})


@routes.post("/sandbox/config")
async def configure(request: web.Request) -> web.Response:
    state, given = request.app[STATE], await read(request, CONFIG)
    state.config = replace(state.config, **given)
    if "seed" in given:
        state.random.seed(given["seed"])
    return answer(state.config)


@routes.get("/sandbox/log")
async def log(request: web.Request) -> web.Response:
    since = request.query.get("since", "0")
    if not since.isdecimal():
        raise ControlError("since must be a whole number.")
    lines = []
    for n, send in enumerate(request.app[STATE].log[int(since) :], int(since) + 1):
        line = {"n": n, **send._asdict(), "body": orjson.Fragment(send.body)}
        lines.append({key: value for key, value in line.items() if value is not None or key == "to"})
    return answer({"log": lines})


@routes.get("/sandbox/log/count")
async def log_count(request: web.Request) -> web.Response:
    state = request.app[STATE]
    return answer({"total": len(state.log), **state.outcomes})


@routes.get("/sandbox/pending-webhooks")
async def pending_webhooks(request: web.Request) -> web.Response:
    webhooks = request.app[WEBHOOKS]
    return answer({"pending": webhooks.pending, "last_error": webhooks.last_error})


@routes.post("/sandbox/reset")
async def reset(request: web.Request) -> web.Response:
    state = request.app[STATE]
    request.app[WEBHOOKS].drop_all()
    for media in list(state.media.values()):
        media_store.remove(state, media)
    state.clear()
    return answer({})
