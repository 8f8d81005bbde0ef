"""Applies stored webhooks in batches, one process at a time, which keeps their order of arrival."""

import logging
from collections.abc import Iterator
from typing import Any

from django.db import models
from django.db.models import Q

from conversations import clock
from conversations.db.changes import Changes, apply_or_bisect, retry_races, transaction
from conversations.db.prepared import Prepared, Slot
from conversations.inbound.items import Routed, Router, apply_items
from conversations.models import StoredWebhook, UnappliedWebhook
from conversations.services.common.locks import try_lock
from conversations.stored_errors import StoredError
from conversations.whatsapp.webhooks import Malformed, split

logger = logging.getLogger(__name__)

MAX_WEBHOOKS = 400
MAX_BYTES = 256 * 1024
MAX_RECEIPT_BYTES = 64 * 1024  # A customer's message may have to wait for one batch of receipts.

_waiting = Prepared(
    lambda: (
        StoredWebhook.objects.filter(
            Q(not_before=None) | Q(not_before__lte=Slot("now", models.DateTimeField))
        )
        .order_by("only_receipts", "id")
        .values_list("id", "size", "only_receipts")
    )
)
_by_id = Prepared(
    lambda: StoredWebhook.objects.filter(id__any=Slot("ids", models.BigIntegerField)).order_by("id")
)


def apply_next_batch() -> bool:
    """True when it applied some, so that there may be more."""
    if not _waiting.tuples(1, now=clock.now()):
        return False
    with transaction() as changes:
        if try_lock("webhooks") is None:
            return False
        ids = list(_within_budget(_waiting.tuples(MAX_WEBHOOKS, now=clock.now())))
        webhooks = _by_id.objects(ids=ids)
        router = Router({webhook.app_id for webhook in webhooks})
        _apply_or_keep(
            changes, [routed for webhook in webhooks for routed in _read(changes, router, webhook)]
        )
        StoredWebhook.objects.filter(id__in=ids).delete()
    return bool(ids)


def _within_budget(waiting: list[tuple[int, int, bool]]) -> Iterator[int]:
    total = 0
    for webhook_id, size, only_receipts in waiting:
        if only_receipts != waiting[0][2]:
            return  # Messages commit without waiting for receipts.
        yield webhook_id
        if (total := total + size) >= (MAX_RECEIPT_BYTES if only_receipts else MAX_BYTES):
            return


def _read(changes: Changes, router: Router, webhook: StoredWebhook) -> Iterator[Routed]:
    try:
        items = split(bytes(webhook.body))
    except Malformed as error:
        _keep(changes, webhook, bytes(webhook.body), None, error)
        return
    for item in items:
        accounts = router.accounts_for(webhook.app_id, item)
        if not accounts:
            unrouted = Malformed(StoredError.UNROUTED)
            _keep(changes, webhook, item.as_body(), None, unrouted)
        for account in accounts:
            try:
                yield Routed.read(webhook, item, account)
            except Exception as error:
                _keep(changes, webhook, item.as_body(), account.tenant_id, error)


def _apply_or_keep(changes: Changes, batch: list[Routed]) -> None:
    """After a passing error, the whole batch stays stored and is tried again."""

    def keep(routed: Routed, error: Exception) -> None:
        _keep(changes, routed.webhook, routed.item.as_body(), routed.tenant_id, error)

    apply_or_bisect(batch, _apply, keep)


@retry_races
def _apply(batch: list[Routed]) -> None:
    with transaction() as changes:
        apply_items(changes, batch)


def _keep(changes: Changes, webhook: StoredWebhook, body: bytes, tenant_id: Any, error: Exception) -> None:
    # Only our own words are logged or stored as the reason: an exception's may quote a customer.
    reason = str(error) if isinstance(error, Malformed) else StoredError.NOT_APPLIED % type(error).__name__
    logger.warning("A webhook item was kept for an admin: %s", reason)
    changes.add(
        UnappliedWebhook(
            app_id=webhook.app_id,
            tenant_id=tenant_id,
            body=body,
            reason=reason,
            received_at=webhook.received_at,
        )
    )
