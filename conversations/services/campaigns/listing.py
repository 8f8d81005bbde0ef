"""Lists campaigns, and the rows that a campaign did not reach, for the API."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from typing_extensions import TypedDict

from conversations.models import CampaignRow
from conversations.services.campaigns import lookup, progress, rows
from conversations.services.campaigns.representations import CampaignSummaryJson, summary_json
from conversations.services.common import cursors
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import Between, PageQuery
from conversations.services.common.representations import Id, Page


class CampaignPage(Page):
    campaigns: list[CampaignSummaryJson]


def list_campaigns(actor: Actor, query: PageQuery) -> CampaignPage:
    page, next_cursor = cursors.page_by_id("campaigns", lookup.campaigns_of(actor), query.cursor, query.limit)
    return {"campaigns": [summary_json(campaign) for campaign in page], "next_cursor": next_cursor}


@dataclass(frozen=True, kw_only=True)
class RowQuery(PageQuery):
    limit: Annotated[int, Between(1, 1000)] = 100
    status: rows.ListedStatus


class CampaignRowJson(TypedDict):
    row: int
    to: str
    cells: list[str]
    status: str
    reason: str
    error_code: str | None
    notification_id: Id | None


class RowPage(Page):
    rows: list[CampaignRowJson]


def list_rows(actor: Actor, campaign_id: UUID, query: RowQuery) -> RowPage:
    campaign = lookup.get_campaign(actor, campaign_id)
    after = cursors.decode("rows", query.cursor, rows.NUMBER_BOUND)[0] if query.cursor else 0
    later = rows.with_status(campaign, query.status).filter(number__gt=after).order_by("number")
    found = list(later[: query.limit + 1])
    page = found[: query.limit]
    return {
        "rows": [_row_json(*pair) for pair in zip(page, progress.outcomes(campaign, page), strict=True)],
        "next_cursor": cursors.encode("rows", page[-1].number) if len(found) > query.limit else None,
    }


def _row_json(row: CampaignRow, outcome: progress.Outcome) -> CampaignRowJson:
    return {
        "row": row.number,
        "to": row.phone,
        "cells": row.cells,
        "status": outcome.status,
        "reason": outcome.reason,
        "error_code": outcome.error_code or None,
        "notification_id": str(outcome.notification_id) if outcome.notification_id else None,
    }
