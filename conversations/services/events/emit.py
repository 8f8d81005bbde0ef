"""Writes events. Once they have committed, numbers them and queues them for their endpoints."""

from collections import defaultdict
from datetime import timedelta
from uuid import UUID

from django.db import models

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Event, EventDelivery, EventEndpoint, MergedConversation
from conversations.queues import Queue
from conversations.services.common.locks import try_lock
from conversations.services.common.representations import Json

NUMBERING_BATCH = 2000
POSTED_FOR = timedelta(days=3)

_unnumbered = Prepared(
    lambda: Event.objects.filter(sequence=None).order_by("id").only("id", "sequence", "tenant_id", "type")
)
_endpoints = Prepared(
    lambda: EventEndpoint.objects.filter(tenant__any=Slot("tenants", models.UUIDField)).values_list(
        "tenant_id", "id", "types", "created_at"
    )
)


def emit(
    changes: Changes, kind: str, tenant_id: UUID, data: Json | None, conversation_id: UUID | None = None
) -> None:
    changes.add(Event(tenant_id=tenant_id, type=str(kind), data=data, conversation_id=conversation_id))
    changes.wake(Queue.EVENTS)


def show_change(changes: Changes, conversation: Conversation) -> None:
    """Tell open panels of a change that has no public event."""
    emit(changes, Event.CHANGED, conversation.tenant_id, None, conversation.id)


def alert_staff(changes: Changes, conversation: Conversation, reason: str) -> None:
    """Have open panels sound for a conversation that now needs a person."""
    emit(changes, Event.CHANGED, conversation.tenant_id, {"reason": str(reason)}, conversation.id)


def redraw_panels(tenant_id: UUID) -> None:
    """After a change that may show in any of the tenant's conversations."""
    with transaction() as changes:
        emit(changes, Event.CHANGED, tenant_id, None)


def events_about(conversation_ids: list[UUID]) -> models.QuerySet[Event]:
    """A merge leaves events under the id that their conversation had."""
    merged = MergedConversation.objects.filter(conversation__in=conversation_ids).values_list("id", flat=True)
    return Event.objects.filter(conversation_id__in=[*conversation_ids, *merged])


def number_events() -> bool:
    """True when there may be more."""
    if not _unnumbered.tuples(1):
        return False
    with transaction() as changes:
        lock = try_lock("events")
        if lock is None:
            return False
        events = _unnumbered.objects(NUMBERING_BATCH)
        for sequence, event in enumerate(events, start=lock.counter + 1):
            changes.set(event, sequence=sequence)
        changes.set(lock, counter=lock.counter + len(events))
        _queue_deliveries(changes, [event for event in events if event.type != Event.CHANGED])
    return len(events) == NUMBERING_BATCH


def _queue_deliveries(changes: Changes, events: list[Event]) -> None:
    endpoints = defaultdict(list)
    for endpoint in _endpoints.rows(tenants={event.tenant_id for event in events}):
        endpoints[endpoint.tenant_id].append(
            (endpoint.id, endpoint.types, clock.first_id_at(endpoint.created_at))
        )
    for event in events:
        for endpoint_id, types, first_id in endpoints[event.tenant_id]:
            if event.id >= first_id and (not types or event.type in types):
                queue_delivery(
                    changes, endpoint_id, event.id, is_urgent=event.type != Event.Type.NOTIFICATION_STATUS
                )


def queue_delivery(changes: Changes, endpoint_id: UUID, event_id: UUID, *, is_urgent: bool = False) -> None:
    now = clock.now()
    changes.add(
        EventDelivery(
            endpoint_id=endpoint_id,
            event_id=event_id,
            is_urgent=is_urgent,
            due_at=now,
            expires_at=now + POSTED_FOR,
        )
    )
    changes.wake(Queue.EVENT_DELIVERY)
