"""The four tools: read the arguments, call a service, present its answer."""

from collections.abc import Callable
from typing import Annotated, Any
from uuid import UUID

import orjson

from conversations.models import ApiKey, ToolCall
from conversations.services.auth import key_usage, voice_calls
from conversations.services.auth.rate_limit import seconds_to_wait
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import read, tidy
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.common.representations import Json
from conversations.services.common.schemas import OneOf
from conversations.services.inbox import listing
from conversations.services.sending import replies
from conversations.services.sending.reply_fields import NewReply
from conversations.services.threads import history
from mcp_endpoint.advice import explain
from mcp_endpoint.descriptions import MESSAGE_TYPES, TOOLS, NarrowedConversationPage

MOST_IGNORED = 50
LONGEST_NAME = 100


_OfferedType = Annotated[str, OneOf(MESSAGE_TYPES)]


def _list(actor: Actor, given: Json) -> NarrowedConversationPage:
    page: NarrowedConversationPage = {
        **listing.list_conversations(actor, listing.ConversationQuery.parse(given))
    }
    if actor.only_phone_key is not None:
        page["narrowed_to_caller"] = True
        page["note"] = voice_calls.narrowing_note(actor, found=bool(page["conversations"]))
    return page


def _get(actor: Actor, given: Json) -> Json:
    return listing.describe_conversation(actor, read(given, "id", UUID))


def _messages(actor: Actor, given: Json) -> Json:
    return history.list_messages(actor, read(given, "id", UUID), history.MessageQuery.parse(given))


def _reply(actor: Actor, given: Json) -> Json:
    read(given, "message_type", _OfferedType | None)
    return replies.reply(actor, read(given, "id", UUID), NewReply.parse(given))


_TOOLS: dict[str, Callable[[Actor, Json], Json]] = {
    "list_conversations": _list,
    "get_conversation": _get,
    "get_conversation_messages": _messages,
    "reply_to_conversation": _reply,
}


def call(key: ApiKey, name: str, arguments: dict[str, Any], meta: dict[str, Any]) -> dict[str, Any]:
    outcome = "internal_error"
    given, ignored = _sort_arguments(name, arguments)
    notice = {"ignored_arguments": ignored} if ignored else {}
    try:
        answer = orjson.dumps({**_run(key, name, given, meta), **notice})
        outcome = ToolCall.OK
    except Refusal as refusal:
        outcome = refusal.code
        if isinstance(refusal, Invalid):  # A misspelled argument may be the cause.
            refusal.details |= notice
        return {"content": [{"type": "text", "text": explain(refusal)}], "isError": True}
    finally:
        key_usage.note_call(key, name, outcome)
    return {
        "content": [{"type": "text", "text": answer.decode()}],
        "structuredContent": orjson.Fragment(answer),
        "isError": False,
    }


def _sort_arguments(name: str, arguments: dict[str, Any]) -> tuple[Json, list[str]]:
    """Those that the tool's schema names, and the names of the others that hold a value.

    Gateways add arguments of their own, so an unknown one is not refused as it is in the JSON API.
    """
    schema = TOOLS[name]["inputSchema"]["properties"]
    known = {argument: value for argument, value in arguments.items() if argument in schema}
    if str(tidy(known.get("limit"))) in (
        "0",
        "0.0",
    ):  # Some clients fill every number that is left out with 0.
        known.pop("limit", None)
    ignored = [
        each for each in arguments if each not in schema and tidy(arguments[each]) not in (None, [], {})
    ]
    return known, [each[:LONGEST_NAME] for each in ignored[:MOST_IGNORED]]


def _run(key: ApiKey, name: str, given: Json, meta: dict[str, Any]) -> Json:
    if wait := seconds_to_wait(key):
        raise Refusal("rate_limited", f"This key has made too many requests. Wait {wait} seconds.")
    return _TOOLS[name](voice_calls.actor_for(key, meta), given)
