"""Where a tenant holds data on one person. Export and erasure both read it from here."""

import re
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from conversations.models import (
    CampaignRow,
    Conversation,
    CustomerAlias,
    Event,
    MarketingConsent,
    MediaFile,
    Message,
    Tenant,
    User,
)
from conversations.services import access, audit, events
from conversations.services.actors import Actor
from conversations.services.phones import parse_phone, phone_key

TELLING_DIGITS = 8  # The end of a phone, which is the same however its start was typed


@dataclass(frozen=True)
class Person:
    tenant_id: UUID
    phone_key: str | None
    conversations: list[Conversation]  # One for each of the tenant's numbers that knows them
    user_ids: set[str]

    @property
    def addresses(self) -> set[str]:
        """Not a phone that they gave up, which may be someone else's now."""
        return self.user_ids | {self.phone_key} if self.phone_key else self.user_ids

    def is_known(self) -> bool:
        return bool(self.conversations) or self.campaign_rows().exists() or self.consents().exists()

    def messages(self) -> QuerySet[Message]:
        return Message.objects.filter(conversation__in=self.conversations)

    def consents(self) -> QuerySet[MarketingConsent]:
        return MarketingConsent.objects.filter(tenant=self.tenant_id, address__in=self.addresses)

    def campaign_rows(self) -> QuerySet[CampaignRow]:
        theirs = Q(phone_key__in=self.addresses) | Q(id__in=self._unread_row_ids)
        return CampaignRow.objects.filter(theirs, campaign__tenant=self.tenant_id)

    @cached_property
    def _unread_row_ids(self) -> list[int]:
        """Rows that hold their phone though it was not read: mistyped, or in a column not yet chosen."""
        if not self.phone_key:
            return []
        ending = self.phone_key[-TELLING_DIGITS:]
        unread = CampaignRow.objects.filter(campaign__tenant=self.tenant_id, phone_key="")
        rows = unread.values_list("id", "cells", "campaign__phone_column").iterator()
        return [
            row_id
            for row_id, cells, column in rows
            if any(
                ending in re.sub(r"\D", "", cell)
                for cell in (cells if column is None else cells[column : column + 1])
            )
        ]

    def events(self) -> QuerySet[Event]:
        return events.about([conversation.id for conversation in self.conversations]).filter(
            tenant=self.tenant_id
        )

    def file_ids(self) -> set[UUID]:
        """With the files of replies that a fallback template replaced."""
        replaced = self.messages().filter(notification__fallback_used=True).values_list("payload", flat=True)
        media_ids = [payload.get("original", {}).get("payload", {}).get("media_id") for payload in replaced]
        uploads = MediaFile.objects.filter(tenant=self.tenant_id, media_id__in=filter(None, media_ids))
        attached = self.messages().filter(media__isnull=False).values_list("media_id", flat=True)
        return {*attached, *uploads.values_list("id", flat=True)}

    def record(self, action: str, by: User | None) -> None:
        targets: list[Conversation | None] = [*self.conversations] or [None]
        for conversation in targets:
            audit.record(action, tenant_id=self.tenant_id, by=by, target=conversation)


def by_phone(tenant: Tenant, typed: str) -> Person:
    return find(tenant.id, phone_key(parse_phone(typed, tenant.country, field="phone")))


def by_conversation(tenant_id: UUID, conversation_id: UUID) -> Person:
    conversation = access.get_conversation(Actor(tenant_id), conversation_id)
    return find(tenant_id, conversation.customer.phone_key, conversation.id)


def find(tenant_id: UUID, key: str | None, *conversation_ids: UUID) -> Person:
    """Whoever has this phone or these conversations, on all of the tenant's numbers."""
    ours = Conversation.objects.filter(tenant=tenant_id).select_related("customer", "account")
    found = {*ours.filter(id__in=conversation_ids), *(ours.filter(customer__phone_key=key) if key else ())}
    aliases = CustomerAlias.objects.filter(conversation__in=found).exclude(value__startswith="+")
    conversations = sorted(found, key=lambda conversation: conversation.id)
    return Person(tenant_id, key, conversations, set(aliases.values_list("value", flat=True)))
