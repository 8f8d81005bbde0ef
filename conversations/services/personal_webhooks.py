"""Finds one person in the webhooks that wait to be applied, or could not be."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from conversations.models import StoredWebhook, UnappliedWebhook, WhatsAppAccount
from conversations.services.personal_data import Person
from conversations.services.phones import search_spellings
from conversations.whatsapp.webhooks import ADDRESS_KEYS, Item, Malformed, split


class Found(NamedTuple):
    """Both lists are empty for a body that names them but cannot be read."""

    webhook: StoredWebhook | UnappliedWebhook
    theirs: list[Item]
    others: list[Item]


def webhooks_about(person: Person) -> Iterator[Found]:
    spellings = person.addresses.union(search_spellings(person.phone_key).split() if person.phone_key else ())
    if not spellings:
        return
    named = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings))})(?!\w)".encode())
    numbers = dict(
        WhatsAppAccount.objects.filter(tenant=person.tenant_id).values_list("phone_number_id", "app")
    )

    def is_theirs(item: Item) -> bool:
        """Not their message to another tenant, nor another customer's that quotes their phone."""
        fields = item.data if isinstance(item.data, dict) else {}
        parties = " ".join(str(fields[key]) for key in ADDRESS_KEYS if fields.get(key))
        return item.phone_number_id in numbers and bool(named.search(parties.encode() or item.as_body()))

    kept = UnappliedWebhook.objects.filter(Q(tenant=person.tenant_id) | Q(tenant=None))
    sources: tuple[QuerySet[Any], ...] = (StoredWebhook.objects.all(), kept)
    for webhook in (row for rows in sources for row in rows.filter(app__in=numbers.values()).iterator(100)):
        body = bytes(webhook.body)
        if not named.search(body):
            continue
        try:
            items = split(body)
        except Malformed:
            if any(number.encode() in body for number in numbers):
                yield Found(webhook, [], [])
            continue
        if theirs := [item for item in items if is_theirs(item)]:
            yield Found(webhook, theirs, [item for item in items if not is_theirs(item)])
