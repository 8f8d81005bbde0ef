"""Opting out of marketing, and back in. It holds for all of a tenant's numbers."""

from collections.abc import Collection, Iterable
from datetime import datetime
from uuid import UUID

from django.db import models

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Customer, MarketingConsent
from conversations.services.common.actors import Actor
from conversations.services.threads import transitions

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


def record_choice(
    changes: Changes, conversation: Conversation, *, opted_out: bool, at: datetime, by: Actor | None = None
) -> bool:
    """True when it changed their consent. A choice that is older than the standing one is ignored."""
    customer, at = conversation.customer, clock.whole_second(at)
    before = Consents([customer]).latest(customer)
    if before and before.changed_at > at:
        return False
    # It is stored even if it changes nothing, so that an older choice which arrives late cannot win.
    store(customer, opted_out=opted_out, at=at)
    if is_change := opted_out != bool(before and before.opted_out):
        transitions.change_consent(changes, conversation, by, opted_out=opted_out)
    return is_change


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


def _addresses(customer: Customer) -> Iterable[str]:
    return filter(None, (customer.phone_key, customer.user_id))
