"""Reads a conversation's state. transitions.py changes it."""

from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from conversations import clock
from conversations.models import Conversation, Notification
from conversations.models.notifications import Kind
from conversations.services.common.refusals import Refusal


def held_by_staff(now: Any) -> Q:
    """The query form of `handled_by(...) == "human"`. `now` may be a slot of a prepared query."""
    return Q(human_until__gt=now)


def handled_by(conversation: Any, now: datetime) -> str | None:
    """Takes a model, or a row of a busy query."""
    if conversation.human_until and conversation.human_until > now:
        return "human"
    return "ai" if conversation.with_ai else None


def refuse_agent_while_human(conversation: Conversation) -> None:
    if handled_by(conversation, clock.now()) == "human":
        raise Refusal(
            "handled_by_human", _("A person is handling this conversation, so agents cannot reply.")
        )


def is_void(notification: Notification) -> bool:
    """An agent's reply from before staff took the conversation must not go after it."""
    taken_at = notification.conversation.taken_at
    is_agents = notification.kind == Kind.REPLY and notification.api_key_id is not None
    return (
        is_agents
        and taken_at is not None
        and notification.due_at is not None
        and notification.due_at <= taken_at
        and notification.message.user_id is None  # A person who resends it has made it theirs.
    )
