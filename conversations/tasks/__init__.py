"""The Celery tasks. Each is a thin call to a service. Continuous work is in summit_notify/loops.py."""

from celery import shared_task
from django.db import OperationalError

from conversations.inbound import media_copies
from conversations.maintenance import pruning
from conversations.models import EventEndpoint, MediaFile, ReadReceipt, WhatsAppAccount
from conversations.queues import Queue
from conversations.services.inbox import read_receipts
from conversations.services.media import deletion
from conversations.services.numbers import alerts
from conversations.services.templates import sync
from conversations.tasks.base import OneTryTask, PeriodicTask, RowTask

RETRY_OUTAGES = {"autoretry_for": (OperationalError, OSError), "retry_backoff": True, "max_retries": 8}


@shared_task(base=RowTask, runs_on=Queue.MEDIA, due=(MediaFile, "copy_due_at"), lease=120, threads=3)
def copy_file(media: MediaFile) -> None:
    media_copies.copy_file(media)


@shared_task(base=RowTask, runs_on=Queue.TEMPLATES, due=(WhatsAppAccount, "templates_sync_due_at"), lease=300)
def sync_templates(account: WhatsAppAccount) -> None:
    sync.sync_templates(account)


@shared_task(base=RowTask, runs_on=Queue.ALERTS, due=(WhatsAppAccount, "pause_alert_due_at"), lease=45)
def report_pause(account: WhatsAppAccount) -> None:
    alerts.report_pause(account)


@shared_task(base=RowTask, runs_on=Queue.ALERTS, due=(EventEndpoint, "alert_due_at"), lease=45)
def report_failed_events(endpoint: EventEndpoint) -> None:
    alerts.report_failed_events(endpoint)


@shared_task(base=OneTryTask, runs_on=Queue.READ_RECEIPTS, model=ReadReceipt, threads=2)
def send_read_receipt(receipt: ReadReceipt) -> None:
    read_receipts.send_receipt(receipt)


@shared_task(base=PeriodicTask, runs_on=Queue.MAINTENANCE, every=600, **RETRY_OUTAGES)
def prune() -> bool:
    return pruning.prune()


@shared_task(base=PeriodicTask, runs_on=Queue.MAINTENANCE, every=600, **RETRY_OUTAGES)
def delete_discarded_files() -> bool:
    return deletion.delete_discarded()
