"""What has happened since an open panel last asked."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import models

from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Event, Message

MAX_EVENTS = 500
MAX_ALERTS = 20
_ALERTING = (Event.Type.MESSAGE_RECEIVED, Event.CHANGED)

_newest = Prepared(
    lambda: (
        Event.objects.filter(
            tenant_id=Slot("tenant", models.UUIDField),
            sequence__isnull=False,
            sequence__gt=Slot("after", models.BigIntegerField),
        )
        .order_by("-sequence")
        .values_list("id", "sequence", "type", "conversation_id")
    )
)


@dataclass(frozen=True)
class Alert:
    conversation: Conversation
    cause: Message | str  # A message that no agent is answering, or a reason to need a person


@dataclass(frozen=True)
class Updates:
    sequence: int
    touched: set[UUID] | None  # None when any conversation may have changed
    alerts: list[Alert]


def latest_sequence(tenant_id: UUID) -> int:
    newest = _newest.rows(1, tenant=tenant_id, after=0)
    return newest[0].sequence if newest else 0


def updates_after(tenant_id: UUID, sequence: int) -> Updates | None:
    events = _newest.rows(MAX_EVENTS, tenant=tenant_id, after=sequence)
    if not events:
        return None
    touched = {event.conversation_id for event in events}
    return Updates(
        sequence=events[0].sequence,
        touched=None if len(events) == MAX_EVENTS or None in touched else touched,
        alerts=_alerts([event.id for event in events if event.type in _ALERTING]),
    )


def _alerts(event_ids: list[UUID]) -> list[Alert]:
    """The newest one of each conversation, unless someone has already seen to it."""
    alerting = Event.objects.filter(id__in=event_ids, data__isnull=False).order_by("sequence")
    found: list[tuple[Any, Any]] = list(alerting.values_list("conversation_id", "data"))
    message_ids = [data["message"]["id"] for _, data in found if "message" in data]
    messages = Message.objects.filter(is_waiting=True).in_bulk(message_ids)
    conversations = Conversation.objects.select_related("customer").in_bulk([id_ for id_, _ in found])
    alerts: dict[UUID, Alert] = {}
    for conversation_id, data in found:
        if (conversation := conversations.get(conversation_id)) is None:
            continue
        if "reason" in data:
            if conversation.needs_person_since:
                alerts[conversation_id] = Alert(conversation, data["reason"])
        elif not conversation.with_ai and (message := messages.get(UUID(data["message"]["id"]))):
            alerts[conversation_id] = Alert(conversation, message)
    return list(alerts.values())[-MAX_ALERTS:]
