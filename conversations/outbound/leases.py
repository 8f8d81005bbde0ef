"""One dispatcher sends for a number at a time."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import models

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.db.prepared import Prepared, Slot
from conversations.models import SendingLease

LIFETIME = timedelta(seconds=15)
RENEW_AFTER = timedelta(seconds=3)
HANDOVER_GAP = timedelta(seconds=1)  # So that two holders never share one second's throughput

_locked = Prepared(
    lambda: (
        SendingLease.objects.select_for_update(no_key=True)
        .filter(account__any=Slot("ids", models.UUIDField))
        .order_by("account_id")
    )
)


def hold(changes: Changes, holder: UUID, account_ids: Collection[UUID]) -> set[UUID]:
    """Lock the leases, taking those that are free. No one else can take one before this commits."""
    leases, now, held = _locked.objects(ids=account_ids), clock.now(), set()
    for lease in leases:
        if lease.holder != holder:
            if lease.expires_at > now:
                continue
            changes.set(lease, holder=holder, taken_at=now)
        if lease.expires_at < now + LIFETIME - RENEW_AFTER:
            changes.set(lease, expires_at=now + LIFETIME)
        held.add(lease.account_id)
    return held


def renew(holder: UUID, account_ids: Collection[UUID]) -> None:
    _set_own(holder, account_ids, expires_at=clock.now() + LIFETIME)


def release(holder: UUID, account_ids: Collection[UUID], *, gap: timedelta = timedelta()) -> None:
    _set_own(holder, account_ids, holder=None, expires_at=clock.now() + gap)


def _set_own(own: UUID, account_ids: Collection[UUID], /, **values: object) -> None:
    if account_ids:
        with transaction() as changes:
            for lease in _locked.objects(ids=account_ids):
                if lease.holder == own:
                    changes.set(lease, **values)
