"""What is ready to be sent: in each conversation, the oldest due message, when none is in flight."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import Exists, OuterRef, Q

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import Notification, WhatsAppAccount

SET_ASIDE_FOR = timedelta(minutes=1)

_now = Slot("now", models.DateTimeField)


def _ready() -> models.QuerySet[Notification]:
    ahead = Notification.objects.filter(
        Q(position__lt=OuterRef("position")) | Q(call_deadline__isnull=False),
        conversation_id=OuterRef("conversation_id"),
        queued=True,
    )
    return Notification.objects.filter(~Exists(ahead), queued=True, call_deadline=None, not_before__lte=_now)


def _next_of(account: Any) -> models.QuerySet[Notification]:
    return _ready().filter(account_id=account).order_by("priority", "position")


_numbers = Prepared(
    lambda: (
        WhatsAppAccount.objects.filter(
            Q(wait_until=None) | Q(wait_until__lte=_now),
            Q(lease__holder=Slot("holder", models.UUIDField)) | Q(lease__expires_at__lte=_now),
        )
        # A subquery with a limit stops at a number's first ready message, however long its queue is.
        .alias(first=models.Subquery(_next_of(OuterRef("id")).values("position")[:1]))
        .filter(first__isnull=False)
        .values_list("id", "throughput", "paused_at", "troubled_sends")
    )
)
_candidates = Prepared(
    lambda: _next_of(Slot("account", models.UUIDField)).values_list("pk", "conversation_id")
)
_still_ready = Prepared(
    lambda: _ready().filter(pk__any=Slot("ids", models.UUIDField)).order_by("priority", "position")
)


def numbers_with_work(holder: UUID) -> list[Any]:
    """Those that may send now and that no other dispatcher holds."""
    return _numbers.rows(holder=holder, now=clock.now())


def candidates(account_id: UUID, limit: int) -> list[tuple[UUID, UUID]]:
    """Notification and conversation ids, read with no lock."""
    return _candidates.tuples(limit, account=account_id, now=clock.now())


def still_ready(ids: list[UUID]) -> list[Notification]:
    return _still_ready.objects(ids=ids, now=clock.now())


def set_aside(notification_id: UUID) -> None:
    waiting = Notification.objects.filter(pk=notification_id, call_deadline=None)
    waiting.update(not_before=clock.now() + SET_ASIDE_FOR)
