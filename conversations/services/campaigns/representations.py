"""The JSON of campaigns and their rows."""

from contextlib import suppress
from uuid import UUID

from conversations.clock import on_wire
from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns import daily_limit, lookup, mapping, progress, rows
from conversations.services.common import cursors, representations
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments
from conversations.services.common.representations import Json
from conversations.whatsapp.content import InvalidContent
from conversations.whatsapp.templates import Layout

State, Status = CampaignRow.State, Campaign.Status
PREVIEW_ROWS = 20
MAX_REJECTED_LISTED = 1000


def summary_json(campaign: Campaign) -> Json:
    return {
        "id": str(campaign.id),
        "name": campaign.name,
        "status": str(campaign.status),
        "whatsapp_account_id": str(campaign.account_id),
        "template_id": str(campaign.template_id),
        "template": campaign.template.name,
        "language": campaign.template.language,
        "recipient_count": campaign.recipient_count,
        "created_at": on_wire(campaign.created_at),
        "starts_at": on_wire(campaign.starts_at),
        "not_after": on_wire(campaign.deadline),
        "finished_at": on_wire(campaign.finished_at),
    }


def list_campaigns(actor: Actor, arguments: Arguments) -> Json:
    limit, cursor = arguments.limit(25, 100), arguments.text("cursor", 200)
    page, next_cursor = cursors.page_by_id("campaigns", lookup.campaigns_of(actor), cursor, limit)
    return {"campaigns": [summary_json(campaign) for campaign in page], "next_cursor": next_cursor}


def campaign_json(campaign: Campaign) -> Json:
    counts, recent_count = progress.counts(campaign), lookup.recent_count(campaign)
    waiting, test = progress.waiting(campaign), progress.latest_test(campaign)
    is_draft = campaign.status == Status.DRAFT
    forecast = daily_limit.forecast(campaign) if is_draft else None
    shared = rows.shared_phones(campaign) if is_draft else []
    listed = MAX_REJECTED_LISTED if campaign.phone_column is not None else 0
    return {
        **summary_json(campaign),
        "version": lookup.version_of(campaign, recent_count),
        "progress": counts.recipients,
        "totals": counts.totals,
        "waiting_for": waiting and {**waiting._asdict(), "until": on_wire(waiting.until)},
        "daily_limit": forecast and {**forecast._asdict(), "until": on_wire(forecast.until)},
        "recent_count": recent_count,
        "skip_recent": campaign.skip_recent,
        "shared_phones": [{"to": phone, "messages": count} for phone, count in shared],
        "test": test and representations.notification_json(test),
        "columns": campaign.headings,
        "mapping": _mapping_json(campaign),
        "preview": [
            {"row": row.number, "to": row.phone, "parameters": mapping.values_of(row.cells, campaign.sources)}
            for row in rows.recipients(campaign, PREVIEW_ROWS)
        ],
        "messages": [
            {"row": row.number, "to": row.phone, "payload": payload}
            for row, payload in first_messages(campaign)
        ],
        "rejected_counts": counts.left_out,
        "rejected": [
            {"row": row.number, "code": row.state, "reason": row.reason}
            for row in rows.first_of(campaign, CampaignRow.LEFT_OUT, listed)
        ],
    }


def _mapping_json(campaign: Campaign) -> Json | None:
    if campaign.phone_column is None:
        return None
    sources = mapping.sources_by_name(campaign).items()
    return {
        "phone": campaign.headings[campaign.phone_column],
        "parameters": {name: mapping.source_json(campaign.headings, source) for name, source in sources},
    }


def first_messages(campaign: Campaign, limit: int = 4) -> list[tuple[CampaignRow, Json]]:
    """Those that will go next, in today's wording. When none is left, the first as they were sent."""
    if not campaign.finished_at and (waiting := rows.first_of(campaign, [State.WAITING], limit)):
        return _filled_in(campaign, waiting) if mapping.is_mapped(campaign) else []
    sent = campaign.rows.filter(state=State.QUEUED, notification__status__in=("sent", "delivered", "read"))
    first = sent.select_related("notification__message").order_by("number")[:limit]
    return [(row, row.notification.message.payload) for row in first if row.notification]


def _filled_in(campaign: Campaign, waiting: list[CampaignRow]) -> list[tuple[CampaignRow, Json]]:
    template, filled = campaign.template, []
    layout = Layout(template.components, template.category)
    for row in waiting:
        with suppress(InvalidContent):  # A longer wording may no longer take this row's values.
            values = mapping.values_of(row.cells, campaign.sources)
            filled.append((row, layout.fill(template.name, template.language, values).payload))
    return filled


def list_rows(actor: Actor, campaign_id: UUID, arguments: Arguments) -> Json:
    campaign = lookup.get_campaign(actor, campaign_id)
    status = rows.read_status(arguments, rows.LISTED)
    limit, cursor = arguments.limit(100, 1000), arguments.text("cursor", 200)
    after = cursors.decode("rows", cursor, rows.NUMBER_BOUND)[0] if cursor else 0
    found = list(rows.with_status(campaign, status).filter(number__gt=after).order_by("number")[: limit + 1])
    page = found[:limit]
    return {
        "rows": [_row_json(*pair) for pair in zip(page, progress.outcomes(campaign, page), strict=True)],
        "next_cursor": cursors.encode("rows", page[-1].number) if len(found) > limit else None,
    }


def _row_json(row: CampaignRow, outcome: progress.Outcome) -> Json:
    return {
        "row": row.number,
        "to": row.phone,
        "cells": row.cells,
        "status": outcome.status,
        "reason": outcome.reason,
        "error_code": outcome.error_code or None,
        "notification_id": outcome.notification_id and str(outcome.notification_id),
    }
