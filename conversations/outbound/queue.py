"""What is ready to be sent: in each conversation, the oldest due message, when none is in flight."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import OuterRef, Q

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import Notification, WhatsAppAccount
from conversations.models.notifications import Status

SET_ASIDE_FOR = timedelta(minutes=1)

_now = Slot("now", models.DateTimeField)


def pending_beside(*conditions: Q) -> models.Subquery:
    """The position of a pending notification in the outer one's conversation, or null.

    PostgreSQL mostly measures the queue while it is empty, and then thinks that reading it whole is free.
    So this is no EXISTS, which may become a join, and asks for the status, which only one of the queue's
    indexes serves.
    """
    others = Notification.objects.filter(
        *conditions, conversation_id=OuterRef("conversation_id"), status=Status.PENDING
    )
    return models.Subquery(others.values("position")[:1])


def _unblocked() -> models.QuerySet[Notification]:
    ahead = pending_beside(Q(position__lt=OuterRef("position")) | Q(call_deadline__isnull=False))
    return (
        Notification.objects.alias(ahead=ahead)
        .filter(ahead__isnull=True, call_deadline=None, not_before__lte=_now)
        .order_by("priority", "position")
    )


def _next_of(account: Any) -> models.QuerySet[Notification]:
    return _unblocked().filter(account_id=account, queued=True)


_numbers = Prepared(
    lambda: (
        WhatsAppAccount.objects.filter(
            Q(wait_until=None) | Q(wait_until__lte=_now),
            Q(lease__holder=Slot("holder", models.UUIDField)) | Q(lease__expires_at__lte=_now),
        )
        # A subquery with a limit stops at a number's first ready message, however long its queue is.
        .alias(first=models.Subquery(_next_of(OuterRef("id")).values("position")[:1]))
        .filter(first__isnull=False)
        .values_list("id", "throughput", "paused_at", "consecutive_errors")
    )
)
_candidates = Prepared(
    lambda: _next_of(Slot("account", models.UUIDField)).values_list("pk", "conversation_id")
)
_probes = Prepared(
    lambda: (
        _next_of(Slot("account", models.UUIDField))
        .order_by("attempt_count", "priority", "position")
        .values_list("pk", "conversation_id")
    )
)
_still_ready = Prepared(lambda: _unblocked().filter(pk__any=Slot("ids", models.UUIDField)))


def numbers_with_work(holder: UUID) -> list[Any]:
    """Those that may send now and that no other dispatcher holds."""
    return _numbers.rows(holder=holder, now=clock.now())


def candidates(account_id: UUID, limit: int) -> list[tuple[UUID, UUID]]:
    """Notification and conversation ids, read with no lock."""
    return _candidates.tuples(limit, account=account_id, now=clock.now())


def probes(account_id: UUID, limit: int) -> list[tuple[UUID, UUID]]:
    """The candidates of a paused number: the least tried first, as the error may lie in one message."""
    return _probes.tuples(limit, account=account_id, now=clock.now())


def still_ready(ids: list[UUID]) -> list[Notification]:
    # `queued` is checked here, so that the rows are found by their keys and never by reading the queue.
    return [found for found in _still_ready.objects(ids=ids, now=clock.now()) if found.queued]


def set_aside(notification_id: UUID) -> None:
    waiting = Notification.objects.filter(pk=notification_id, call_deadline=None)
    waiting.update(not_before=clock.now() + SET_ASIDE_FOR)
