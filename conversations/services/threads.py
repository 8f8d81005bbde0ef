"""Puts messages into a conversation, and keeps what it derives from them. The caller holds its lock."""

from datetime import datetime
from typing import Any

from django.db.models import Max, Min

from conversations import clock
from conversations.db.changes import Changes
from conversations.models import Conversation, Message, Notification, User
from conversations.models.notifications import Kind, Status
from conversations.services.events import show_change
from conversations.text import fold

NOT_AN_ANSWER = (Status.FAILED, Status.CANCELLED, Status.HELD, Status.SCHEDULED)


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
    changes: Changes, conversation: Conversation, kind: str, payload: dict[str, Any], *, user: User | None
) -> Message:
    """A note, a handoff or a staff action. It has no notification, so it cannot reach the customer."""
    show_change(changes, conversation)
    return add_message(
        changes,
        conversation,
        at=clock.now(),
        payload=payload,
        message_type=kind,
        direction=Message.Direction.INTERNAL,
        in_history=False,
        author=Message.Author.HUMAN if user else Message.Author.AI,
        user_id=user.pk if user else None,
    )


def bring_forward(changes: Changes, conversation: Conversation, message: Message) -> None:
    """A conversation only ever moves up the list, which is why paging never repeats one."""
    second = clock.microseconds(message.occurred_at)
    recency = min(max(message.position, second), second + 999_999)
    if recency > conversation.recency:
        changes.set(conversation, recency=recency, updated_at=message.occurred_at)


def recount_awaiting(changes: Changes, conversation: Conversation) -> None:
    """Work out again whether the customer awaits a reply, after one stopped or started counting."""
    changes.flush()
    replies = Notification.objects.filter(conversation=conversation, kind=Kind.REPLY)
    answered = replies.exclude(status__in=NOT_AN_ANSWER).aggregate(last=Max("position"))["last"] or 0
    answered = max(answered, conversation.resolved_position)
    since = None
    if conversation.last_customer_position > answered:
        waiting = Message.objects.filter(conversation=conversation, needs_reply=True, position__gt=answered)
        if conversation.app_replied_at:
            waiting = waiting.filter(occurred_at__gt=conversation.app_replied_at)
        since = waiting.aggregate(first=Min("occurred_at"))["first"]
    changes.set(conversation, awaiting_since=since)
