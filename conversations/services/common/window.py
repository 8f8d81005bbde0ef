"""The 24 hours after a customer's message, in which any type of message may be sent."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Max

from conversations import clock
from conversations.models import Conversation, Notification

WINDOW = timedelta(hours=24)


def closes_at(conversation: Any) -> datetime | None:
    return conversation.last_customer_at + WINDOW if conversation.last_customer_at else None


def is_open(conversation: Any, at: datetime) -> bool:
    end = closes_at(conversation)
    return end is not None and at < end


def is_open_at_meta(conversation: Conversation, at: datetime) -> bool:
    """Like `is_open`, but false once Meta has refused a message as outside it. It takes a query."""
    if not is_open(conversation, at):
        return False
    recent = conversation.notifications.filter(position__gt=conversation.last_customer_position)
    return not _refusal_stands(conversation, recent.aggregate(last=Max("window_refused_at"))["last"])


def shuts_out(notification: Notification, at: datetime) -> bool:
    """Whether the window keeps this content from going: by our clock, or because Meta refused it."""
    conversation = notification.conversation
    return notification.content["type"] != "template" and (
        not is_open(conversation, at) or _refusal_stands(conversation, notification.window_refused_at)
    )


def _refusal_stands(conversation: Conversation, refused_at: datetime | None) -> bool:
    """It stands until the customer writes again."""
    return refused_at is not None and not (
        conversation.last_customer_position > clock.microseconds(refused_at)
        and conversation.last_customer_at is not None
        and conversation.last_customer_at >= clock.whole_second(refused_at)
    )
