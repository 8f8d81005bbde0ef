"""The 24 hours after a customer's message, in which any type of message may be sent."""

from datetime import datetime, timedelta
from typing import Any

from conversations import clock
from conversations.models import Notification

WINDOW = timedelta(hours=24)


def closes_at(conversation: Any) -> datetime | None:
    return conversation.last_customer_at + WINDOW if conversation.last_customer_at else None


def is_open(conversation: Any, at: datetime) -> bool:
    end = closes_at(conversation)
    return end is not None and at < end


def shuts_out(notification: Notification, at: datetime) -> bool:
    """Whether the window keeps this content from going: by our clock, or because Meta said so."""
    if notification.content["type"] == "template":
        return False
    conversation, refused_at = notification.conversation, notification.window_refused_at
    if not conversation.last_customer_at or not is_open(conversation, at):
        return True
    return refused_at is not None and not (
        conversation.last_customer_position > clock.microseconds(refused_at)
        and conversation.last_customer_at >= clock.whole_second(refused_at)
    )
