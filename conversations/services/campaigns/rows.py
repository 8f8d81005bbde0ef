"""Reads a campaign's rows, at the same cost wherever in the file they are."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns.mapping import values_of
from conversations.services.notifications import Request

BATCH = 1000
State = CampaignRow.State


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
    return first_of(campaign, (State.WAITING, State.QUEUED, State.REFUSED), limit)


def request_for(campaign: Campaign, row: CampaignRow, to: str) -> Request:
    values = values_of(row.cells, campaign.sources)
    return Request(to, str(campaign.template_id), parameters=values, account_id=campaign.account_id)
