"""Queues a webhook's body to be applied."""

from uuid import UUID

from conversations.db.bulk import write_rows
from conversations.db.changes import sqlite_write_lock, transaction
from conversations.models import StoredWebhook, UnappliedWebhook
from conversations.queues import Queue, wake
from conversations.whatsapp.webhooks import holds_only_receipts


def store_webhook(app_id: UUID, body: bytes) -> None:
    row = StoredWebhook(app_id=app_id, body=body, size=len(body), only_receipts=holds_only_receipts(body))
    with sqlite_write_lock():
        write_rows([[row]])
    wake(Queue.WEBHOOKS)


def replay(kept: UnappliedWebhook) -> None:
    """If it fails again, it is kept again."""
    with transaction() as changes:
        row = UnappliedWebhook.objects.filter(id=kept.id)
        body = row.values_list("body", flat=True).first()
        if body is not None and row.delete()[0]:
            store_webhook(kept.app_id, bytes(body))
            changes.wake(Queue.WEBHOOKS)
