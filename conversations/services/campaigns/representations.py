"""The JSON of a campaign."""

from contextlib import suppress
from typing import Annotated, Any

from typing_extensions import TypedDict

from conversations.clock import utc_timestamp
from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns import daily_limit, lookup, mapping, progress, rows
from conversations.services.common import representations
from conversations.services.common.representations import Id, Json, NotificationJson, Timestamp, about
from conversations.services.common.schemas import OneOf
from conversations.whatsapp.content import InvalidContent
from conversations.whatsapp.templates import Layout

State, Status = CampaignRow.State, Campaign.Status
PREVIEW_ROWS = 20
MAX_REJECTED_LISTED = 1000


class CampaignSummaryJson(TypedDict):
    id: Id
    name: str
    status: Annotated[str, OneOf(Status.values)]
    whatsapp_account_id: Id
    template_id: Id
    template: str
    language: str
    recipient_count: int
    created_at: Timestamp
    starts_at: Timestamp | None
    not_after: Timestamp | None
    finished_at: Timestamp | None


def summary_json(campaign: Campaign) -> CampaignSummaryJson:
    return {
        "id": str(campaign.id),
        "name": campaign.name,
        "status": str(campaign.status),
        "whatsapp_account_id": str(campaign.account_id),
        "template_id": str(campaign.template_id),
        "template": campaign.template.name,
        "language": campaign.template.language,
        "recipient_count": campaign.recipient_count,
        "created_at": utc_timestamp(campaign.created_at),
        "starts_at": utc_timestamp(campaign.starts_at),
        "not_after": utc_timestamp(campaign.deadline),
        "finished_at": utc_timestamp(campaign.finished_at),
    }


class WaitJson(TypedDict):
    code: str
    message: str
    until: Timestamp | None


class ForecastJson(TypedDict):
    limit: int
    remaining: int
    held: Annotated[int, about("Recipients who would have to wait.")]
    until: Annotated[Timestamp, about("The earliest that the first of them could go.")]
    outlasts_default: Annotated[bool, about("Some might still be waiting after three days.")]


class SharedPhoneJson(TypedDict):
    to: str
    messages: int


class RecipientJson(TypedDict):
    row: int
    to: str
    parameters: list[str]


class CampaignMessageJson(TypedDict):
    row: int
    to: str
    payload: Json


class RejectedRowJson(TypedDict):
    row: int
    code: str
    reason: str


class CampaignJson(CampaignSummaryJson):
    version: Annotated[str, about("Changes with the status, times, columns, recipients and wording.")]
    progress: Annotated[dict[str, int], about("Each recipient under one status.")]
    totals: Annotated[dict[str, int], about("`sent`, `delivered` and `read`, each including the next.")]
    waiting_for: WaitJson | None
    daily_limit: Annotated[ForecastJson | None, about("For a draft that Meta's daily limit would hold back.")]
    recent_count: Annotated[int, about("Recipients who got this message from a campaign in the last day.")]
    skip_recent: bool
    shared_phones: Annotated[list[SharedPhoneJson], about("Up to five that would get several messages.")]
    test: Annotated[NotificationJson | None, about("The latest test.")]
    columns: list[str]
    mapping: Json | None
    preview: list[RecipientJson]
    messages: Annotated[list[CampaignMessageJson], about("The next four, or else the first that were sent.")]
    rejected_counts: dict[str, int]
    rejected: list[RejectedRowJson]


def campaign_json(campaign: Campaign) -> CampaignJson:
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
        "waiting_for": _with_time(waiting),
        "daily_limit": _with_time(forecast),
        "recent_count": recent_count,
        "skip_recent": campaign.skip_recent,
        "shared_phones": [{"to": phone, "messages": count} for phone, count in shared],
        "test": representations.notification_json(test) if test else None,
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


def _with_time(wait: progress.Waiting | daily_limit.Forecast | None) -> Any:
    return wait and {**wait._asdict(), "until": utc_timestamp(wait.until)}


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
    template = campaign.template
    filled: list[tuple[CampaignRow, Json]] = []
    layout = Layout(template.components, template.category)
    for row in waiting:
        with suppress(InvalidContent):  # A longer wording may no longer take this row's values.
            values = mapping.values_of(row.cells, campaign.sources)
            filled.append((row, layout.fill(template.name, template.language, values).payload))
    return filled
