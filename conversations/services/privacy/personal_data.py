"""Where a tenant holds data on one person. Export and erasure both read it from here."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from conversations import clock
from conversations.models import CampaignRow, Conversation, Event, MarketingConsent, MediaFile, Message, User
from conversations.services.common import audit
from conversations.services.events.emit import events_about

SIGNIFICANT_DIGITS = 8  # A phone's last digits are the same however its prefix was typed.


@dataclass(frozen=True)
class OwnedPhone:
    """A phone, and the period in which it was this person's. None means no limit."""

    key: str
    since: datetime | None = None
    until: datetime | None = None
    listed_until: datetime | None = None  # A list that was uploaded before then still means them.

    def was_theirs(self, at: datetime) -> bool:
        return (self.since is None or self.since <= at) and (self.until is None or at < self.until)

    def is_typed_in(self, text: str) -> bool:
        return self.key[-SIGNIFICANT_DIGITS:] in re.sub(r"\D", "", text)


@dataclass(frozen=True)
class Person:
    """One person's conversations, user ids and phones, as `person_search` found them."""

    tenant_id: UUID
    searched_phone_key: str | None
    conversations: list[Conversation]
    user_ids: set[str]
    phones: list[OwnedPhone]

    def is_known(self) -> bool:
        return bool(self.conversations) or self.campaign_rows().exists() or self.consents().exists()

    def messages(self) -> QuerySet[Message]:
        return Message.objects.filter(conversation__in=self.conversations)

    def consents(self) -> QuerySet[MarketingConsent]:
        theirs = Q(address__in=self.user_ids)
        for phone in self.phones:
            theirs |= Q(address=phone.key) & _between(
                "changed_at", phone.since and clock.whole_second(phone.since), phone.until
            )
        return MarketingConsent.objects.filter(theirs, tenant=self.tenant_id)

    def campaign_rows(self) -> QuerySet[CampaignRow]:
        return CampaignRow.objects.filter(id__in=self._row_ids)

    @cached_property
    def _row_ids(self) -> list[int]:
        """A row that was sent belongs to the conversation that got it. Any other goes by its phone."""
        sent = CampaignRow.objects.filter(notification__conversation__in=self.conversations)
        ids = list(sent.values_list("id", flat=True))
        for phone in self.phones:
            uploaded = _between("campaign__created_at", phone.since, phone.listed_until)
            unsent = CampaignRow.objects.filter(uploaded, campaign__tenant=self.tenant_id, notification=None)
            ids += unsent.filter(phone_key=phone.key).values_list("id", flat=True)
            ids += _mistyped_row_ids(unsent.filter(phone_key=""), phone)
        return ids

    def events(self) -> QuerySet[Event]:
        return events_about([conversation.id for conversation in self.conversations]).filter(
            tenant=self.tenant_id
        )

    def file_ids(self) -> set[UUID]:
        """Includes the files of replies that a fallback template replaced."""
        replaced = self.messages().filter(notification__fallback_used=True).values_list("payload", flat=True)
        media_ids = [payload.get("original", {}).get("payload", {}).get("media_id") for payload in replaced]
        uploads = MediaFile.objects.filter(tenant=self.tenant_id, media_id__in=filter(None, media_ids))
        attached = self.messages().filter(media__isnull=False).values_list("media_id", flat=True)
        return {*attached, *uploads.values_list("id", flat=True)}

    def record(self, action: str, by: User | None) -> None:
        targets: list[Conversation | None] = [*self.conversations] or [None]
        for conversation in targets:
            audit.record(action, tenant_id=self.tenant_id, by=by, target=conversation)


def _between(field: str, since: datetime | None, until: datetime | None) -> Q:
    limits = {f"{field}__gte": since, f"{field}__lt": until}
    return Q(**{lookup: limit for lookup, limit in limits.items() if limit})


def _mistyped_row_ids(unread: QuerySet[CampaignRow], phone: OwnedPhone) -> list[int]:
    """Rows that hold the phone though it was not read: mistyped, or in a column not yet chosen."""
    return [
        row_id
        for row_id, cells, column in unread.values_list("id", "cells", "campaign__phone_column").iterator()
        if any(map(phone.is_typed_in, cells if column is None else cells[column : column + 1]))
    ]
