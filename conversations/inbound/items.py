"""Routes the items of webhooks to their numbers, and applies each by its kind."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import models

from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.inbound.amendments import apply_after_merge
from conversations.inbound.messages import apply_messages, without_repeats
from conversations.inbound.receipts import Receipts
from conversations.models import StoredWebhook, WhatsAppAccount
from conversations.services.contacts import consent
from conversations.services.contacts.identity import Directory
from conversations.services.numbers.account_updates import apply_account_update
from conversations.services.templates.sync import apply_template_update
from conversations.stored_errors import StoredError
from conversations.whatsapp.incoming import Incoming, IncomingMessage, Preference, Receipt, read_item
from conversations.whatsapp.webhooks import ACCOUNT_FIELDS, TEMPLATE_FIELDS, Item, Malformed, read_time

LAST_WEBHOOK_PRECISION = timedelta(seconds=30)

_ids = Slot("ids", models.UUIDField)
_routes = Prepared(
    lambda: WhatsAppAccount.objects.filter(app__any=_ids).values_list(
        "id", "tenant_id", "app_id", "phone_number_id", "waba_id"
    )
)
_accounts = Prepared(lambda: WhatsAppAccount.objects.filter(id__any=_ids).select_related("tenant", "app"))


class Router:
    """An app's signature vouches only for that app's numbers."""

    def __init__(self, app_ids: Collection[UUID]) -> None:
        self._by_number: dict[tuple[UUID, str], list[WhatsAppAccount]] = {}
        self._by_waba: dict[tuple[UUID, str], list[WhatsAppAccount]] = {}
        for route in _routes.rows(ids=app_ids):
            self._by_number[route.app_id, route.phone_number_id] = [route]
            self._by_waba.setdefault((route.app_id, route.waba_id), []).append(route)

    def accounts_for(self, app_id: UUID, item: Item) -> list[WhatsAppAccount]:
        if item.kind or item.phone_number_id:
            return self._by_number.get((app_id, item.phone_number_id or ""), [])
        return self._by_waba.get((app_id, item.waba_id), [])


@dataclass(slots=True)
class Routed:
    webhook: StoredWebhook
    item: Item
    account_id: UUID
    tenant_id: UUID
    incoming: list[Incoming]

    @classmethod
    def read(cls, webhook: StoredWebhook, item: Item, account: WhatsAppAccount) -> "Routed":
        if not item.kind and item.field not in ACCOUNT_FIELDS + TEMPLATE_FIELDS:
            raise Malformed(StoredError.UNKNOWN_FIELD, item.field[:60])
        return cls(webhook, item, account.id, account.tenant_id, read_item(item, webhook.received_at))


def apply_items(changes: Changes, batch: list[Routed]) -> None:
    accounts = {
        account.id: account for account in _accounts.objects(ids={routed.account_id for routed in batch})
    }
    incoming = [(accounts[routed.account_id], each) for routed in batch for each in routed.incoming]
    messages = without_repeats(
        [(account, each) for account, each in incoming if isinstance(each, IncomingMessage)]
    )
    preferences = [(account, each) for account, each in incoming if isinstance(each, Preference)]
    receipts = Receipts(
        changes,
        [
            (accounts[routed.account_id], each, routed.webhook, routed.item)
            for routed in batch
            for each in routed.incoming
            if isinstance(each, Receipt)
        ],
    )

    # Identities come first, as a merge moves the rows that the rest will read.
    people = [(account, message.person) for account, message in messages]
    people += [(account, message.becomes) for account, message in messages if message.becomes]
    people += [(account, preference.person) for account, preference in preferences]
    directory = Directory(changes, people + receipts.people(), also_lock=receipts.conversation_ids())
    receipts.link_identities(directory)
    threads = [
        directory.change(account, message.person, message.becomes, message.at)
        if message.becomes
        else directory.see(account, message.person, message.at)
        for account, message in messages
    ]
    choosers = [
        directory.see(account, preference.person, preference.at) for account, preference in preferences
    ]

    apply_messages(
        changes, [(a, directory.current(c), m) for (a, m), c in zip(messages, threads, strict=True)]
    )
    changes.flush()
    for conversation in directory.survivors():
        apply_after_merge(changes, conversation)
    receipts.apply(directory.locked)
    for (_, preference), conversation in zip(preferences, choosers, strict=True):
        consent.record_choice(
            changes, directory.current(conversation), opted_out=preference.opted_out, at=preference.at
        )
    for routed in batch:
        _apply_to_number(changes, accounts[routed.account_id], routed)


def _apply_to_number(changes: Changes, account: WhatsAppAccount, routed: Routed) -> None:
    item, received_at = routed.item, routed.webhook.received_at
    if not account.last_webhook_at or account.last_webhook_at < received_at - LAST_WEBHOOK_PRECISION:
        changes.set(account, last_webhook_at=received_at)
    if item.kind:
        return
    at = read_time(item.entry.get("time", received_at.timestamp()), latest=received_at)
    if item.field in TEMPLATE_FIELDS:
        apply_template_update(account, item.field, item.data, at)
    else:
        apply_account_update(changes, account, item.data, at)
