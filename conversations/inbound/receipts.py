"""Matches receipts to our attempts and applies them."""

from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import models
from django.db.models import F

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.models import Attempt, Conversation, Notification, StoredWebhook, WhatsAppAccount
from conversations.services.contacts.identity import Directory
from conversations.services.sending import outcomes
from conversations.whatsapp.errors import classify
from conversations.whatsapp.incoming import Person, Receipt
from conversations.whatsapp.webhooks import Item

LOOK_AGAIN_AFTER = timedelta(seconds=1)


def _located(attempts: models.QuerySet[Attempt]) -> models.QuerySet[Attempt, Any]:
    return attempts.annotate(
        account_id=F("notification__account_id"),
        conversation_id=F("notification__conversation_id"),
        phone=F("notification__conversation__customer__phone"),
        user_id=F("notification__conversation__customer__user_id"),
    ).values_list("id", "wamid", "started_at", "account_id", "conversation_id", "phone", "user_id")


_by_id = Prepared(lambda: _located(Attempt.objects.filter(id__any=Slot("ids", models.UUIDField))))
_by_wamid = Prepared(lambda: _located(Attempt.objects.filter(wamid__any=Slot("wamids"), wamid__isnull=False)))


class Receipts:
    def __init__(
        self, changes: Changes, received: list[tuple[WhatsAppAccount, Receipt, StoredWebhook, Item]]
    ) -> None:
        self._changes = changes
        self._matched: list[tuple[WhatsAppAccount, Receipt, Any]] = []
        ids = {receipt.callback_data: _as_uuid(receipt.callback_data) for _, receipt, _, _ in received}
        by_id = {row.id: row for row in _by_id.rows(ids=set(filter(None, ids.values())))}
        wamids = {receipt.wamid for _, receipt, _, _ in received if ids[receipt.callback_data] not in by_id}
        # Read before the wamids: a call that ends in between is then found by one or the other.
        calling = _numbers_with_calls_in_flight() if wamids else set()
        by_wamid = {(row.account_id, row.wamid): row for row in _by_wamid.rows(wamids=wamids)}
        for account, receipt, webhook, item in received:
            row = by_id.get(ids[receipt.callback_data]) or by_wamid.get((account.id, receipt.wamid))
            if row and row.account_id == account.id:
                self._matched.append((account, receipt, row))
            elif not receipt.callback_data and account.id in calling:
                self._look_again(webhook, item)
            # Else it is for a message that the Business app or another system sent.

    def conversation_ids(self) -> set[UUID]:
        return {row.conversation_id for _, _, row in self._matched}

    def people(self) -> list[tuple[WhatsAppAccount, Person]]:
        return [(account, person) for account, person, _ in self._pairings]

    def link_identities(self, directory: Directory) -> None:
        for account, person, row in self._pairings:
            directory.see(account, person, clock.whole_second(row.started_at))

    def apply(self, locked: dict[UUID, Conversation]) -> None:
        changes = self._changes
        attempts = outcomes.load_attempts({row.id for _, _, row in self._matched}, locked)
        for account, receipt, row in self._matched:
            attempt = attempts[row.id]
            was_billed = _is_billed(attempt)
            if attempt.billable is None and receipt.billable is not None:
                changes.set(attempt, billable=receipt.billable, pricing_category=receipt.pricing_category)
            if receipt.status == "failed":
                changes.set(attempt, wamid=attempt.wamid or receipt.wamid)
                failure = classify(receipt.error, secrets=(account.access_token, account.app.secret))
                outcomes.record_failure(changes, account, attempt, failure)
            else:
                outcomes.record_success(
                    changes, account, attempt, receipt.status, receipt.wamid, by_receipt=True
                )
            if _is_billed(attempt) and not was_billed:
                sent = attempt.notification
                changes.set(sent, billed=sent.billed + 1, pricing_category=attempt.pricing_category)

    @cached_property
    def _pairings(self) -> list[tuple[WhatsAppAccount, Person, Any]]:
        """A receipt tells the user id behind a phone that we wrote to, or the phone behind a user id."""
        found = []
        for account, receipt, row in self._matched:
            told = receipt.person
            if told.user_id and row.phone and not row.user_id:
                found.append((account, Person(row.phone, told.user_id, told.name, told.username), row))
            elif told.phone and not row.phone and told.user_id == row.user_id:
                found.append((account, told, row))
        return found

    def _look_again(self, webhook: StoredWebhook, item: Item) -> None:
        """With no id of ours in it, a receipt that beats the answer to its call matches nothing yet."""
        now, body = clock.now(), item.as_body()
        if now - webhook.received_at < timedelta(seconds=settings.WHATSAPP_TIMEOUT + 10):
            again = StoredWebhook(app_id=webhook.app_id, body=body, size=len(body), only_receipts=True)
            again.received_at, again.not_before = webhook.received_at, now + LOOK_AGAIN_AFTER
            self._changes.add(again)


def _is_billed(attempt: Attempt) -> bool:
    """Meta prices a message when it is sent, and charges once it is delivered."""
    return bool(attempt.billable) and attempt.status in ("delivered", "read")


def _numbers_with_calls_in_flight() -> set[UUID]:
    in_flight = Notification.objects.filter(queued=True, call_deadline__isnull=False)
    return set(in_flight.values_list("account_id", flat=True).distinct())


def _as_uuid(text: str) -> UUID | None:
    with suppress(ValueError):
        return UUID(text)
    return None
