"""Reads a campaign's rows, at the same cost wherever in the file they are."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated

from django.db.models import Count, Min, Q, QuerySet

from conversations.models import Campaign, CampaignRow
from conversations.models.notifications import Status as Delivery
from conversations.services.campaigns.mapping import values_of
from conversations.services.common.schemas import OneOf
from conversations.services.sending.notifications import NewNotification

BATCH = 1000
NUMBER_BOUND = 2**31  # Every row's number is below it.
LISTED = ("failed", "unknown", "not_sent", "opted_out")
State = CampaignRow.State
ListedStatus = Annotated[str, OneOf(LISTED)]


def in_batches(rows: QuerySet[CampaignRow]) -> Iterator[list[CampaignRow]]:
    after = 0
    while batch := list(rows.filter(number__gt=after).order_by("number")[:BATCH]):
        yield batch
        after = batch[-1].number


def first_of(campaign: Campaign, states: Sequence[str], limit: int) -> list[CampaignRow]:
    # One query for each state, as each is then a range of an index.
    found = [row for state in states for row in campaign.rows.filter(state=state).order_by("number")[:limit]]
    return sorted(found, key=lambda row: row.number)[:limit]


def recipients(campaign: Campaign, limit: int) -> list[CampaignRow]:
    return first_of(campaign, CampaignRow.RECIPIENTS, limit)


def with_status(campaign: Campaign, status: str) -> QuerySet[CampaignRow]:
    """`status` is one of LISTED, and means what it does in the campaign's progress."""
    opted_out = Q(notification__error_code="opted_out")
    failed = Q(state=State.QUEUED, notification__status=Delivery.FAILED)
    conditions = {
        "failed": Q(state=State.REFUSED) | (failed & ~opted_out),
        "unknown": Q(state=State.QUEUED, notification__status=Delivery.UNKNOWN),
        "not_sent": Q(state=State.EXPIRED),
        "opted_out": failed & opted_out,
    }
    return campaign.rows.filter(conditions[status])


def shared_phones(campaign: Campaign, limit: int = 5) -> list[tuple[str, int]]:
    """The phones that would get the most messages, if more than one. It may be a family, or a placeholder."""
    by_phone = (
        campaign.rows.filter(state=State.WAITING)
        .values("phone_key")
        .annotate(messages=Count("*"), to=Min("phone"))
    )
    return list(
        by_phone.filter(messages__gt=1).order_by("-messages", "to").values_list("to", "messages")[:limit]
    )


def request_for(
    campaign: Campaign, row: CampaignRow, to: str, expires_at: datetime | None = None
) -> NewNotification:
    values = values_of(row.cells, campaign.sources)
    return NewNotification(
        to,
        str(campaign.template_id),
        parameters=values,
        account_id=campaign.account_id,
        expires_at=expires_at,
    )
