"""The four tools: read the arguments, call a service, present its answer."""

from collections.abc import Callable
from typing import Any

import orjson

from conversations.models import ApiKey, ToolCall
from conversations.services.auth import key_usage, voice_calls
from conversations.services.auth.rate_limit import seconds_to_wait
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.common.representations import Json
from conversations.services.inbox import listing
from conversations.services.sending import replies
from conversations.services.threads import history
from mcp_endpoint.advice import explain
from mcp_endpoint.descriptions import MESSAGE_TYPES, TOOLS

MOST_IGNORED = 50
LONGEST_NAME = 100


def _reply(actor: Actor, given: Arguments) -> Json:
    given.choice("message_type", MESSAGE_TYPES)  # The JSON API has more.
    return replies.reply(actor, given.required_uuid("id"), given)


_TOOLS: dict[str, Callable[[Actor, Arguments], Json]] = {
    "list_conversations": listing.list_conversations,
    "get_conversation": lambda actor, given: listing.describe_conversation(actor, given.required_uuid("id")),
    "get_conversation_messages": lambda actor, given: history.list_messages(
        actor, given.required_uuid("id"), given
    ),
    "reply_to_conversation": _reply,
}


def call(key: ApiKey, name: str, arguments: dict[str, Any], meta: dict[str, Any]) -> Json:
    outcome = "internal_error"
    given, ignored = _sort_arguments(name, arguments)
    notice = {"ignored_arguments": ignored} if ignored else {}
    try:
        answer = orjson.dumps(_run(key, name, given, meta) | notice)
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


def _sort_arguments(name: str, arguments: dict[str, Any]) -> tuple[Arguments, list[str]]:
    """Those that the tool's schema names, and the names of the others that hold a value.

    Gateways add arguments of their own, so an unknown one is not refused as it is in the JSON API.
    """
    schema, sent = TOOLS[name]["inputSchema"]["properties"], Arguments(arguments)
    known = {argument: value for argument, value in arguments.items() if argument in schema}
    if str(sent.raw("limit")) in ("0", "0.0"):  # Some clients fill every number that is left out with 0.
        known.pop("limit", None)
    ignored = [each for each in arguments if each not in schema and sent.raw(each) not in (None, [], {})]
    return Arguments(known), [each[:LONGEST_NAME] for each in ignored[:MOST_IGNORED]]


def _run(key: ApiKey, name: str, given: Arguments, meta: dict[str, Any]) -> Json:
    if wait := seconds_to_wait(key):
        raise Refusal("rate_limited", f"This key has made too many requests. Wait {wait} seconds.")
    return _TOOLS[name](voice_calls.actor_for(key, meta), given)
