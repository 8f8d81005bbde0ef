"""Who has a conversation now. voice.py holds the actions that change it."""

from datetime import datetime
from typing import Any


def handled_by(conversation: Any, now: datetime) -> str | None:
    """Takes a model, or a row of a busy query."""
    if conversation.human_until and conversation.human_until > now:
        return "human"
    return "ai" if conversation.with_ai else None
