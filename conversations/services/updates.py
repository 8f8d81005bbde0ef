"""What has happened since an open panel last asked."""

from dataclasses import dataclass
from uuid import UUID

from django.db import models

from conversations.db.prepared import Prepared, Slot
from conversations.models import Event
from conversations.services.shapes import Json

MAX_EVENTS = 500
MAX_ALERTS = 20
_ALERTING = (Event.Type.MESSAGE_RECEIVED, Event.Type.CONVERSATION_HANDOFF)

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
class Updates:
    sequence: int
    touched: set[UUID] | None  # None when any conversation may have changed
    alerts: list[Json]  # The data of each handoff, and of each message that no agent is answering


def latest_sequence(tenant_id: UUID) -> int:
    newest = _newest.rows(1, tenant=tenant_id, after=0)
    return newest[0].sequence if newest else 0


def updates_after(tenant_id: UUID, sequence: int) -> Updates | None:
    events = _newest.rows(MAX_EVENTS, tenant=tenant_id, after=sequence)
    if not events:
        return None
    touched = {event.conversation_id for event in events}
    alerting = Event.objects.filter(id__in=[e.id for e in events if e.type in _ALERTING][:MAX_ALERTS])
    data = alerting.order_by("sequence").values_list("data", flat=True)
    return Updates(
        sequence=events[0].sequence,
        touched=None if len(events) == MAX_EVENTS or None in touched else touched,
        alerts=[item for item in data if item and item["conversation"]["handled_by"] != "ai"],
    )
