"""Removes a number and all that it holds, after which any tenant may connect it."""

import time
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import (
    Campaign,
    Conversation,
    Customer,
    MediaFile,
    SendingLease,
    Template,
    User,
    WhatsAppAccount,
)
from conversations.queues import Queue
from conversations.services.common import audit
from conversations.services.common.locks import wait_for_lock
from conversations.services.common.refusals import Refusal
from conversations.services.events.emit import events_about, redraw_panels
from conversations.services.threads import access

BATCH = 100  # Conversations in one transaction
PAUSE = 0.05  # Seconds. On SQLite, back-to-back transactions would keep other writers waiting.
NO_NUMBER = UUID(int=0)


def conversations_of(account: WhatsAppAccount) -> QuerySet[Conversation]:
    return Conversation.objects.filter(tenant_id=account.tenant_id, account_id=account.id)


def remove_number(account: WhatsAppAccount, *, by: User | None) -> None:
    """History goes first, in short transactions. If that is interrupted, a second call finishes the work.

    Nothing changes at Meta, where other numbers may depend on the WABA's subscription. The Meta app stays
    here, so that its callback URL still works when the number is connected again.
    """
    over = (Campaign.Status.DRAFT, Campaign.Status.COMPLETED, Campaign.Status.CANCELLED)
    if campaign := Campaign.objects.filter(account=account).exclude(status__in=over).first():
        raise Refusal(
            "campaign_active", _("First cancel the campaign “%s”, which uses this number.") % campaign
        )
    if conversations_of(account).exists():
        audit.record(audit.Action.ERASED, tenant_id=account.tenant_id, by=by, target=account)
    _delete_history(account)
    _delete_number(account, by)
    _delete_history(account)  # A request that began before may have added a conversation.
    redraw_panels(account.tenant_id)


def _delete_history(account: WhatsAppAccount) -> None:
    ids = list(conversations_of(account).values_list("id", flat=True))
    for start in range(0, len(ids), BATCH):
        _delete_batch(ids[start : start + BATCH])
        time.sleep(PAUSE)


@retry_races
def _delete_batch(ids: list[UUID]) -> None:
    with transaction():
        _delete_conversations(ids)


def _delete_conversations(ids: list[UUID]) -> None:
    locked = list(access.lock_conversations(ids))
    events_about(locked).delete()
    Customer.objects.filter(conversation__in=locked).delete()


@retry_races
def _delete_number(account: WhatsAppAccount, by: User | None) -> None:
    with transaction() as changes:
        # These locks keep webhooks and the dispatcher away from the number.
        wait_for_lock("webhooks")
        list(SendingLease.objects.select_for_update().filter(account=account))
        _delete_conversations(list(conversations_of(account).values_list("id", flat=True)))
        _discard_files(changes, account)
        if WhatsAppAccount.objects.filter(id=account.id).delete()[0]:
            audit.record(audit.Action.DELETED, tenant_id=account.tenant_id, by=by, target=account)
        waba = {"tenant_id": account.tenant_id, "waba_id": account.waba_id}
        if not WhatsAppAccount.objects.filter(**waba).exists():
            Template.objects.filter(**waba).delete()


def _discard_files(changes: Changes, account: WhatsAppAccount) -> None:
    """Their rows are detached from the number, as each must stay until a worker has deleted its file."""
    files = MediaFile.objects.filter(account=account)
    if files.update(account_id=NO_NUMBER, discarded=True, media_id="", filename="", copy_due_at=None):
        changes.wake(Queue.MAINTENANCE)
