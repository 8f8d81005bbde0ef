"""Writes events, and numbers them once they have committed."""

from uuid import UUID

from django.db import models

from conversations.db.changes import Changes, transaction
from conversations.db.prepared import Prepared
from conversations.models import Conversation, Event
from conversations.services.shapes import Json
from conversations.services.turns import take_turn
from conversations.wakeups import Lane

NUMBERING_BATCH = 2000

_unnumbered = Prepared(lambda: Event.objects.filter(sequence=None).order_by("id").only("id", "sequence"))


def emit(
    changes: Changes, kind: str, tenant_id: UUID, data: Json | None, conversation_id: UUID | None = None
) -> None:
    changes.add(Event(tenant_id=tenant_id, type=str(kind), data=data, conversation_id=conversation_id))
    changes.wake(Lane.EVENTS)


def show_change(changes: Changes, conversation: Conversation) -> None:
    """Tell open panels of a change that has no public event."""
    emit(changes, Event.CHANGED, conversation.tenant_id, None, conversation.id)


def number_events() -> bool:
    """True when there may be more."""
    if not _unnumbered.tuples(1):
        return False
    with transaction() as changes:
        turn = take_turn("events")
        if turn is None:
            return False
        events: list[models.Model] = list(_unnumbered.objects(NUMBERING_BATCH))
        for sequence, event in enumerate(events, start=turn.counter + 1):
            changes.set(event, sequence=sequence)
        changes.set(turn, counter=turn.counter + len(events))
    return len(events) == NUMBERING_BATCH
