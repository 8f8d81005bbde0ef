"""Deletes expired rows, in short transactions."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db.models import QuerySet

from conversations import clock
from conversations.db.changes import transaction
from conversations.maintenance import retention
from conversations.models import (
    Attempt,
    CacheEntry,
    CampaignRow,
    Event,
    IdempotencyKey,
    MediaFile,
    UnappliedWebhook,
)
from conversations.models.notifications import PRUNABLE
from conversations.services.common.locks import try_lock
from conversations.services.media.deletion import discard_unused
from conversations.services.sending import idempotency

BATCH = 1000
KEPT_FOR = timedelta(days=30)
PANEL_CHANGES_KEPT_FOR = timedelta(days=1)


def prune() -> bool:
    """Deletes one batch of each kind, and returns True if there may be more."""
    now, more = clock.now(), False
    for rows in _expired(now):
        if ids := list(rows.values_list("pk", flat=True)[:BATCH]):
            with transaction():
                if try_lock("pruning") is None:
                    return False
                rows.filter(pk__in=ids).only("pk").delete()
            more |= len(ids) == BATCH
    return more | retention.apply_retention(now) | _discard_unsent_uploads(now)


def _expired(now: datetime) -> Iterator[QuerySet[Any]]:
    yield Event.objects.filter(id__lt=clock.first_id_at(now - KEPT_FOR))  # Their deliveries go too.
    yield Event.objects.filter(type=Event.CHANGED, id__lt=clock.first_id_at(now - PANEL_CHANGES_KEPT_FOR))
    yield Attempt.objects.filter(PRUNABLE, id__lt=clock.first_id_at(now - KEPT_FOR))
    yield UnappliedWebhook.objects.filter(received_at__lt=now - KEPT_FOR)
    # These rows have no readable phone, so erasing a customer may not find them.
    yield CampaignRow.objects.filter(phone_key="", campaign__created_at__lt=now - KEPT_FOR)
    yield IdempotencyKey.objects.filter(created_at__lt=now - idempotency.KEPT_FOR)
    yield Session.objects.filter(expire_date__lt=now)
    yield CacheEntry.objects.filter(expires__lt=now)


def _discard_unsent_uploads(now: datetime) -> bool:
    """Meta has dropped these files by now. Only one month is searched, so the cost does not grow."""
    month = (clock.first_id_at(now - 2 * KEPT_FOR), clock.first_id_at(now - KEPT_FOR))
    unsent = MediaFile.objects.filter(id__range=month, messages=None, discarded=False)
    if ids := list(unsent.values_list("id", flat=True)[:BATCH]):
        with transaction() as changes:
            discard_unused(changes, ids)
    return len(ids) == BATCH
