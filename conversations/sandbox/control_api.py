"""The control API under /sandbox/, which tests and the page drive."""

import time
from dataclasses import asdict, replace

import orjson
from aiohttp import web

from conversations.sandbox import catalog, control_input, customer, media_store
from conversations.sandbox.control_input import read
from conversations.sandbox.errors import ControlError, GraphError
from conversations.sandbox.faults import MEDIA_FAULTS, Fault
from conversations.sandbox.identity import wa_id_of
from conversations.sandbox.state import WINDOW_SECONDS, Chat, Json, Number, State, Waba
from conversations.sandbox.web import STATE, WEBHOOKS, answer

routes = web.RouteTableDef()

CREDENTIALS = ("phone_number_id", "waba_id", "access_token", "app_secret")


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
    given = await read(request, control_input.AddNumber, nullable=["webhook_url"])
    return web.json_response(public_number(put_number(request.app[STATE], given)))


@routes.post("/sandbox/templates")
async def set_templates(request: web.Request) -> web.Response:
    given = await read(request, control_input.SetTemplates)
    waba = request.app[STATE].wabas.setdefault(given["waba_id"], Waba(given["waba_id"]))
    catalog.replace_all(waba, given["templates"])
    return web.json_response({"templates": list(waba.templates.values())})


@routes.post("/sandbox/template-status")
async def set_template_status(request: web.Request) -> web.Response:
    given = await read(request, control_input.SetTemplateStatus)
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
    given = await read(request, control_input.Write)
    return web.json_response(
        customer.write(request.app[STATE], request.app[WEBHOOKS], _number(request, given), given)
    )


@routes.post("/sandbox/webhook")
async def post_webhook(request: web.Request) -> web.Response:
    given = await read(request, control_input.PostWebhook)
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
    given = await read(request, control_input.AgeWindow)
    _chat(request, given).last_written_at -= given.get("hours", 25) * 3600
    return answer({})


@routes.post("/sandbox/faults")
async def add_fault(request: web.Request) -> web.Response:
    fault = Fault(**await read(request, control_input.AddFault, nullable=["count"]))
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
    state, given = request.app[STATE], await read(request, control_input.ConfigFields)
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
