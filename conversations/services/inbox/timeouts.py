"""What the passing of time does to conversations. Every worker looks, once a second.

The inbox's views and the refusal of agents go by the clock, so a late worker delays only the events.
"""

from collections.abc import Callable
from datetime import timedelta

from django.db.models import DurationField, ExpressionWrapper, IntegerField, QuerySet, Value
from django.db.models.functions import Cast

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Conversation
from conversations.models.conversations import LEFT_TO_AGENT
from conversations.services.threads import access, transitions

BATCH = 200


def apply_timeouts() -> bool:
    """True when there may be more."""
    now = clock.now()
    expired_holds = Conversation.objects.filter(human_until__lte=now)
    minutes = Cast("tenant__ai_wait_minutes", IntegerField())
    patience = ExpressionWrapper(minutes * timedelta(minutes=1), DurationField())
    late_agents = Conversation.objects.filter(LEFT_TO_AGENT, awaiting_since__lte=Value(now) - patience)
    return BATCH in (
        _apply(expired_holds, transitions.end_expired_hold),
        _apply(late_agents, transitions.note_late_agent),
    )


@retry_races
def _apply(due: QuerySet[Conversation], transition: Callable[[Changes, Conversation], None]) -> int:
    ids = list(due.values_list("id", flat=True)[:BATCH])
    if ids:
        with transaction() as changes:
            locked = access.lock_conversations(ids)
            for conversation_id in due.filter(id__in=locked).values_list("id", flat=True):
                transition(changes, locked[conversation_id])
    return len(ids)
