"""Works out which of a tenant's conversations and phones are one person's, for export and erasure.

A user id always names the same person. A phone can change hands, so it is theirs only for a period.
"""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet

from conversations import clock
from conversations.models import Conversation, CustomerAlias, Tenant, WhatsAppAccount
from conversations.services.common.actors import Actor
from conversations.services.common.phones import parse_phone, phone_key
from conversations.services.privacy.personal_data import OwnedPhone, Person
from conversations.services.threads import access

# A company's lists keep a customer's earlier phone for a while, and carriers do not reassign one at once.
STALE_FOR = timedelta(days=90)


class Sighting(NamedTuple):
    """The last time at which a conversation is known to have had a phone."""

    at: datetime
    conversation_id: UUID
    # When we learned that its customer had given the phone up. None while the conversation still shows it.
    given_up_at: datetime | None = None

    @property
    def end(self) -> datetime:
        return self.given_up_at or self.at


def by_phone(tenant: Tenant, typed: str) -> Person:
    """Finds the person who has the phone now."""
    return find(tenant.id, phone_key(parse_phone(typed, tenant.country, field="phone")))


def by_conversation(tenant_id: UUID, conversation_id: UUID) -> Person:
    return find(tenant_id, None, access.get_conversation(Actor(tenant_id), conversation_id).id)


def find(tenant_id: UUID, key: str | None, *conversation_ids: UUID) -> Person:
    """Follows user ids and phones across the tenant's numbers, until no more conversations are found."""
    ids = _with_same_user_id(tenant_id, conversation_ids)
    while True:
        sightings = {each: _sightings(tenant_id, each) for each in filter(None, {key, *_phone_keys(ids)})}
        candidates = (
            _with_same_user_id(tenant_id, [other])
            for of_phone in sightings.values()
            for other in _same_owner(of_phone, ids)
        )
        # In one WABA a person has one user id, so a second one there is somebody else's.
        joined = next((group for group in candidates if not _wabas(group) & _wabas(ids)), None)
        if joined is None:
            break
        ids |= joined
    conversations = Conversation.objects.filter(id__in=ids).select_related("customer", "account")
    return Person(
        tenant_id=tenant_id,
        searched_phone_key=key,
        conversations=list(conversations.order_by("id")),
        user_ids=set(_user_id_aliases(ids).values_list("value", flat=True)),
        phones=[_owned(each, of_phone, ids) for each, of_phone in sightings.items()],
    )


def earlier_owner(tenant_id: UUID, key: str) -> UUID | None:
    """The conversation of the customer who last gave this phone up."""
    return next((each.conversation_id for each in _sightings(tenant_id, key) if each.given_up_at), None)


def _aliases(tenant_id: UUID) -> QuerySet[CustomerAlias]:
    return CustomerAlias.objects.filter(account__in=WhatsAppAccount.objects.filter(tenant=tenant_id))


def _user_id_aliases(conversation_ids: Collection[UUID]) -> QuerySet[CustomerAlias]:
    return CustomerAlias.objects.filter(~Q(value__startswith="+"), conversation__in=conversation_ids)


def _wabas(conversation_ids: Collection[UUID]) -> set[str]:
    """The WhatsApp Business Accounts in which these conversations have a user id."""
    return set(_user_id_aliases(conversation_ids).values_list("account__waba_id", flat=True))


def _with_same_user_id(tenant_id: UUID, conversation_ids: Collection[UUID]) -> set[UUID]:
    found: set[UUID] = set()
    new = set(conversation_ids)
    while new:
        found |= new
        user_ids = list(_user_id_aliases(new).values_list("value", flat=True))
        new = (
            set(_aliases(tenant_id).filter(value__in=user_ids).values_list("conversation", flat=True)) - found
        )
    return found


def _phone_keys(conversation_ids: Collection[UUID]) -> list[str | None]:
    given_up = CustomerAlias.objects.filter(conversation__in=conversation_ids, value__startswith="+")
    current = Conversation.objects.filter(id__in=conversation_ids).values_list(
        "customer__phone_key", flat=True
    )
    return [*current, *given_up.values_list("value", flat=True)]


def _sightings(tenant_id: UUID, key: str) -> list[Sighting]:
    """Returns a sighting for each conversation that has or had the phone, newest first."""
    holders = Conversation.objects.filter(tenant=tenant_id, customer__phone_key=key).select_related(
        "customer"
    )
    found = [Sighting(each.customer.phone_seen_at or each.created_at, each.id) for each in holders]
    for alias in _aliases(tenant_id).filter(value=key):
        if alias.retired_at:
            just_before = alias.retired_at - timedelta(microseconds=1)
            learned_at = max(alias.retired_at, _made_at(alias.id))
            found.append(Sighting(just_before, alias.conversation_id, learned_at))
    return sorted(found, key=lambda sighting: sighting.at, reverse=True)


def _made_at(row_id: UUID) -> datetime:
    """A version 7 UUID starts with its time in milliseconds."""
    return datetime.fromtimestamp((row_id.int >> 80) / 1000, UTC)


def _latest(sightings: list[Sighting], ids: set[UUID]) -> Sighting | None:
    return next((each for each in sightings if each.conversation_id in ids), None)


def _same_owner(sightings: list[Sighting], ids: set[UUID]) -> Iterator[UUID]:
    """Other conversations that show the phone, if nobody gave it up between their sighting and ours."""

    def owners_before(at: datetime) -> int:
        return sum(1 for each in sightings if each.given_up_at and each.at < at)

    ours = _latest(sightings, ids)
    before_us = owners_before(ours.at if ours else clock.now())
    for other in sightings:
        if other.conversation_id not in ids and owners_before(other.at) == before_us:
            yield other.conversation_id


def _owned(key: str, sightings: list[Sighting], ids: set[UUID]) -> OwnedPhone:
    ours = _latest(sightings, ids)
    others = [each for each in sightings if each.conversation_id not in ids]
    earlier = [each for each in others if ours is None or each.at <= ours.at]
    since = max((each.end for each in earlier), default=None)
    if since and ours is None:
        since += STALE_FOR  # Nobody is known to have taken the phone over.
    if ours and len(earlier) < len(others):
        return OwnedPhone(key, since, until=ours.end, listed_until=ours.end)
    if ours and ours.given_up_at:
        return OwnedPhone(key, since, until=ours.end, listed_until=ours.end + STALE_FOR)
    return OwnedPhone(key, since)
