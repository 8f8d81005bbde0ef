"""Opting out of marketing, and back in. It holds for all of a tenant's numbers."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import lru_cache
from uuid import UUID

from django.db import models

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Customer, Event, MarketingConsent, Tenant
from conversations.services import access, events, shapes, threads
from conversations.services.actors import Actor
from conversations.text import fold

LONGEST_KEYWORD = 80

_by_address = Prepared(
    lambda: MarketingConsent.objects.filter(
        address__any=Slot("addresses"), tenant__any=Slot("tenants", models.UUIDField)
    )
)


class Consents:
    """The standing choices of many customers, read in one query."""

    def __init__(self, customers: Collection[Customer]) -> None:
        wanted = {address for customer in customers for address in _addresses(customer)}
        tenants = {customer.tenant_id for customer in customers}
        rows = _by_address.objects(addresses=wanted, tenants=tenants)
        self._rows: dict[tuple[UUID, str], MarketingConsent] = {
            (row.tenant_id, row.address): row for row in rows
        }

    def latest(self, customer: Customer) -> MarketingConsent | None:
        rows = filter(
            None, (self._rows.get((customer.tenant_id, address)) for address in _addresses(customer))
        )
        return max(rows, key=lambda row: (row.changed_at, row.opted_out), default=None)

    def opted_out(self, customer: Customer) -> bool:
        latest = self.latest(customer)
        return latest is not None and latest.opted_out


def is_opted_out(customer: Customer) -> bool:
    return Consents([customer]).opted_out(customer)


def opted_out_phones(tenant_id: UUID, phone_keys: Collection[str]) -> set[str]:
    rows = _by_address.objects(addresses=phone_keys, tenants=[tenant_id])
    return {row.address for row in rows if row.opted_out}


def keyword_choice(tenant: Tenant, text: str) -> bool | None:
    """True when the text is only a stop word, False when it is only a start word."""
    if len(text) > LONGEST_KEYWORD:
        return None
    word = _bare_words(text)
    if word in _keywords(tenant.stop_words):
        return True
    return False if word in _keywords(tenant.start_words) else None


def record_choice(changes: Changes, conversation: Conversation, *, opted_out: bool, at: datetime) -> None:
    """A choice that is older than the standing one changes nothing."""
    customer, at = conversation.customer, clock.whole_second(at)
    before = Consents([customer]).latest(customer)
    if before and before.changed_at > at:
        return
    store(customer, opted_out=opted_out, at=at)
    if opted_out and not (before and before.opted_out):
        data = {"conversation": shapes.conversation_json(conversation, clock.now())}
        events.emit(changes, Event.Type.CONTACT_OPTED_OUT, conversation.tenant_id, data, conversation.id)
    else:
        events.show_change(changes, conversation)


def store(customer: Customer, *, opted_out: bool, at: datetime) -> None:
    MarketingConsent.objects.bulk_create(
        [
            MarketingConsent(
                tenant_id=customer.tenant_id, address=address, opted_out=opted_out, changed_at=at
            )
            for address in _addresses(customer)
        ],
        update_conflicts=True,
        unique_fields=["address", "tenant"],
        update_fields=["opted_out", "changed_at"],
    )


@retry_races
def set_opt_out(actor: Actor, conversation_id: UUID, *, opted_out: bool) -> Conversation:
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        record_choice(changes, conversation, opted_out=opted_out, at=clock.now())
        action = {"action": "opt_out" if opted_out else "opt_in"}
        threads.add_internal(changes, conversation, "action", action, user=actor.user)
    return conversation


def _addresses(customer: Customer) -> Iterable[str]:
    return filter(None, (customer.phone_key, customer.user_id))


def _bare_words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(text)))


@lru_cache(maxsize=256)
def _keywords(setting: str) -> frozenset[str]:
    return frozenset(filter(None, map(_bare_words, re.split(r"[,;\n]", setting))))
