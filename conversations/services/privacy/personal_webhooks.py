"""Finds one person in the webhooks that wait to be applied, or could not be."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from conversations.models import StoredWebhook, UnappliedWebhook, WhatsAppAccount
from conversations.services.common.phones import search_spellings
from conversations.services.privacy.personal_data import Person
from conversations.whatsapp.webhooks import Item, Malformed, split


class Found(NamedTuple):
    """A webhook that mentions the person. Both lists are empty if its body cannot be parsed."""

    webhook: StoredWebhook | UnappliedWebhook
    theirs: list[Item]
    others: list[Item]


def webhooks_about(person: Person) -> Iterator[Found]:
    if not (person.user_ids or person.phones):
        return
    accounts = {
        each.phone_number_id: each for each in WhatsAppAccount.objects.filter(tenant=person.tenant_id)
    }
    phones = {phone: _pattern({phone.key, *search_spellings(phone.key).split()}) for phone in person.phones}
    user_ids = [_pattern(person.user_ids)] if person.user_ids else []
    identified_in = {each.account.waba_id for each in person.conversations if each.customer.user_id}

    def is_theirs(item: Item, received_at: datetime) -> bool:
        """False for their message to another tenant, and for someone else's that quotes their phone."""
        if (account := accounts.get(item.phone_number_id or "")) is None:
            return False
        parties = " ".join(item.addresses).encode() or item.as_body()
        if any(pattern.search(parties) for pattern in user_ids):
            return True
        has_user_id = not all(map(str.isdigit, item.addresses))
        if has_user_id and account.waba_id in identified_in:
            return False  # It has another user id, so the phone has a new owner.
        return any(phone.was_theirs(received_at) and phones[phone].search(parties) for phone in phones)

    kept = UnappliedWebhook.objects.filter(Q(tenant=person.tenant_id) | Q(tenant=None))
    sources: tuple[QuerySet[Any], ...] = (StoredWebhook.objects.all(), kept)
    apps = {account.app_id for account in accounts.values()}
    for webhook in (row for rows in sources for row in rows.filter(app__in=apps).iterator(100)):
        body = bytes(webhook.body)
        if not any(pattern.search(body) for pattern in (*user_ids, *phones.values())):
            continue
        try:
            items = split(body)
        except Malformed:
            if any(number.encode() in body for number in accounts):
                yield Found(webhook, [], [])
            continue
        found = Found(webhook, [], [])
        for item in items:
            (found.theirs if is_theirs(item, webhook.received_at) else found.others).append(item)
        if found.theirs:
            yield found


def _pattern(spellings: set[str]) -> re.Pattern[bytes]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings))})(?!\w)".encode())
