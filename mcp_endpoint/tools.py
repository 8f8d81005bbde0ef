"""The four tools: read the arguments, call a service, present its answer."""

from collections.abc import Callable
from typing import Any

import orjson

from conversations.services import history, listing, replies
from conversations.services.actors import Actor
from conversations.services.arguments import Arguments
from conversations.services.refusals import Refusal
from conversations.services.shapes import Json

_TOOLS: dict[str, Callable[[Actor, Arguments], Json]] = {
    "list_conversations": listing.list_conversations,
    "get_conversation": lambda actor, given: listing.describe_conversation(actor, given.required_uuid("id")),
    "get_conversation_messages": lambda actor, given: history.list_messages(
        actor, given.required_uuid("id"), given
    ),
    "reply_to_conversation": lambda actor, given: replies.reply(actor, given.required_uuid("id"), given),
}
_NEXT_STEP = {
    "conversation_not_found": "Take an id from list_conversations.",
    "window_closed": "Call again with a fallback_template_id from below, and its fallback_parameters.",
    "template_not_found": "Take a template from get_conversation's fallback_templates.",
    "template_not_approved": "Take another template from get_conversation's fallback_templates.",
    "handled_by_human": "Leave it to them, and do not try again.",
    "new_messages": "Read the new messages below, then reply with the last_message_id given there.",
}


def call(actor: Actor, name: str, arguments: dict[str, Any]) -> Json:
    try:
        answer = orjson.dumps(_TOOLS[name](actor, Arguments(arguments)))
    except Refusal as refusal:
        advice = _NEXT_STEP.get(refusal.code, "Correct that and call again.")
        details = "\n" + orjson.dumps(refusal.details).decode() if refusal.details else ""
        text = f"{refusal.code}: {refusal.message} {advice}{details}"
        return {"content": [{"type": "text", "text": text}], "isError": True}
    text = answer.decode()
    return {
        "content": [{"type": "text", "text": text}],
        "structuredContent": orjson.Fragment(answer),
        "isError": False,
    }
