"""Which token may reach what."""

from collections.abc import Collection

import orjson
from aiohttp import web

from conversations.sandbox.errors import GraphError, no_such_object
from conversations.sandbox.state import Json, Number
from conversations.sandbox.web import STATE


def authorize(request: web.Request, object_id: str, owners: Collection[Number]) -> None:
    """Pass only with the token of one of the numbers that own the object."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() not in ("bearer", "oauth"):
        token = request.query.get("access_token", "")
    if any(number.access_token == token for number in owners):
        return
    if any(token in number.dead_tokens for number in owners):
        raise GraphError(190, "Error validating access token: Session has expired.", subcode=463)
    if any(number.access_token == token for number in request.app[STATE].numbers.values()):
        raise no_such_object(object_id)
    raise GraphError(190, "Invalid OAuth access token - Cannot parse access token")


def number_of(request: web.Request) -> Number:
    object_id = request.match_info["id"]
    number = request.app[STATE].numbers.get(object_id)
    authorize(request, object_id, [number] if number else [])
    assert number is not None
    return number


def waba_id_of(request: web.Request) -> str:
    waba_id = request.match_info["id"]
    authorize(request, waba_id, request.app[STATE].numbers_of(waba_id))
    return waba_id


def parse_body(raw: bytes) -> Json | None:
    try:
        body = orjson.loads(raw)
    except orjson.JSONDecodeError:
        return None
    return body if isinstance(body, dict) else None


async def arguments(request: web.Request) -> Json:
    """Graph takes arguments from the query and from a JSON or form body alike."""
    if request.content_type != "application/json":
        return {**request.query, **await request.post()}
    body = parse_body(await request.read() or b"{}")
    if body is None:
        raise GraphError(100, "The body must be a JSON object.")
    return {**request.query, **body}


def select_fields(request: web.Request, item: Json, usual: Collection[str] | None = None) -> Json:
    asked = request.query.get("fields")
    names = [name.strip() for name in asked.split(",")] if asked else usual or item
    return {name: item[name] for name in (*names, "id") if name in item}
