"""Puts messages and internal entries into a conversation. The caller holds its lock."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from conversations import clock
from conversations.db.changes import Changes
from conversations.models import Conversation, Message
from conversations.services.common.actors import Actor
from conversations.services.events.emit import show_change
from conversations.text import fold


def next_position(changes: Changes, conversation: Conversation) -> int:
    changes.set(conversation, last_position=max(conversation.last_position + 1, clock.tick()))
    return conversation.last_position


def searchable(payload: dict[str, Any]) -> str:
    words = (payload.get(key) for key in ("header", "body", "filename"))
    return fold(" ".join(part for part in words if isinstance(part, str)))


def add_message(
    changes: Changes, conversation: Conversation, *, at: datetime, payload: dict[str, Any], **fields: Any
) -> Message:
    return changes.add(
        Message(
            tenant_id=conversation.tenant_id,
            account_id=conversation.account_id,
            conversation_id=conversation.id,
            occurred_at=clock.whole_second(at),
            position=next_position(changes, conversation),
            payload=payload,
            search_text=searchable(payload),
            **fields,
        )
    )


def add_internal(
    changes: Changes, conversation: Conversation, kind: str, payload: dict[str, Any], *, by: Actor | None
) -> Message:
    """An entry for staff alone. It has no notification, so it cannot reach the customer.

    `by` is None for what the product does by itself.
    """
    user, key = (by.user, by.api_key) if by else (None, None)
    show_change(changes, conversation)
    return add_message(
        changes,
        conversation,
        at=clock.now(),
        payload={**payload, "key_name": key.name} if key else payload,
        message_type=str(kind),
        direction=Message.Direction.INTERNAL,
        in_history=False,
        author=Message.Author.HUMAN if user else Message.Author.API if key else "",
        user_id=user.pk if user else None,
    )


def add_action(
    changes: Changes, conversation: Conversation, action: str, *, by: Actor | None, **details: Any
) -> Message:
    return add_internal(changes, conversation, "action", {"action": action, **details}, by=by)


def action_entries(conversation: Conversation) -> QuerySet[Message]:
    return conversation.messages.filter(direction=Message.Direction.INTERNAL, message_type="action")


def bring_forward(changes: Changes, conversation: Conversation, message: Message) -> None:
    """A conversation only ever moves up the list, which is why paging never repeats one."""
    second = clock.microseconds(message.occurred_at)
    recency = min(max(message.position, second), second + 999_999)
    if recency > conversation.recency:
        changes.set(conversation, recency=recency, updated_at=message.occurred_at)
