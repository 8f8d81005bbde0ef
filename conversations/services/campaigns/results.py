"""What became of a campaign and of each of its rows."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Count
from django.http import FileResponse
from django.utils.translation import gettext as _

from conversations.clock import on_wire
from conversations.models import Campaign, CampaignRow, Notification
from conversations.services import cursors, exports
from conversations.services.actors import Actor
from conversations.services.arguments import Arguments
from conversations.services.campaigns import daily_limit, drafts, rows
from conversations.services.campaigns.controls import campaigns_of, get_campaign
from conversations.services.campaigns.mapping import cell_at, values_of
from conversations.services.shapes import Json
from conversations.whatsapp.errors import CAUSES

State, Status, Wait = CampaignRow.State, Campaign.Status, Campaign.Wait
PREVIEW_ROWS = 20
MAX_REJECTED_LISTED = 1000
PROGRESS = ("waiting", "pending", "sent", "delivered", "read", "unknown", "failed", "cancelled")


def status_words() -> dict[str, str]:
    return {
        "waiting": _("Waiting"),
        "pending": _("Sending"),
        "sent": _("Sent"),
        "delivered": _("Delivered"),
        "read": _("Read"),
        "unknown": _("Not confirmed"),
        "failed": _("Failed"),
        "cancelled": _("Cancelled"),
        "invalid": _("Rejected"),
        "repeated": _("Repeated"),
        "opted_out": _("Opted out"),
    }


def counts(campaign: Campaign) -> dict[str, int]:
    """Every row, under one of `status_words`."""
    states = campaign.rows.values_list("state").annotate(n=Count("*"))
    sent = Notification.objects.filter(campaign=campaign).values_list("status").annotate(n=Count("*"))
    found: Counter[str] = Counter()
    for state, count in states.union(sent, all=True):  # One statement, so that the two agree
        found[_shown_as(campaign, state)] += count
    return {status: found[status] for status in (*PROGRESS, *map(str, CampaignRow.LEFT_OUT))}


def _shown_as(campaign: Campaign, state: str) -> str:
    if state == State.WAITING and campaign.status == Status.CANCELLED:
        return "cancelled"
    return "failed" if state == State.REFUSED else state


def waiting_json(campaign: Campaign) -> Json | None:
    account, until = campaign.account, None
    if campaign.waiting_for == Wait.THROUGHPUT:
        words = _("Sending as fast as the number may: %d messages a second.") % account.throughput
    elif campaign.waiting_for == Wait.DAILY_LIMIT:
        words = _("Waiting for Meta's limit of %d customers in 24 hours. It goes on by itself.")
        words, until = words % (account.daily_limit or 0), daily_limit.frees_at(campaign)
    elif campaign.waiting_for == Wait.NUMBER:
        words = _("Waiting for the number, which is paused. It goes on by itself once that is mended.")
    elif campaign.waiting_for == Wait.TEMPLATE:
        words = _(
            "Paused, because Meta paused the template or it has changed. Resume when it is usable again."
        )
    else:
        return None
    return {"code": str(campaign.waiting_for), "message": words, "until": on_wire(until)}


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
        "finished_at": on_wire(campaign.finished_at),
    }


def list_campaigns(actor: Actor, arguments: Arguments) -> Json:
    limit, cursor = arguments.limit(25, 100), arguments.text("cursor", 200)
    page, next_cursor = cursors.page_by_id("campaigns", campaigns_of(actor), cursor, limit)
    return {"campaigns": [summary_json(campaign) for campaign in page], "next_cursor": next_cursor}


def campaign_json(campaign: Campaign) -> Json:
    found, headings = counts(campaign), campaign.headings
    sources = [headings[s] if isinstance(s, int) else {"value": s} for s in campaign.sources]
    is_mapped = campaign.phone_column is not None
    return {
        **summary_json(campaign),
        "progress": {status: found[status] for status in PROGRESS},
        "waiting_for": waiting_json(campaign),
        "columns": headings,
        "mapping": {
            "phone": headings[campaign.phone_column],
            "parameters": dict(zip(drafts.value_names(campaign.template), sources, strict=False)),
        }
        if campaign.phone_column is not None
        else None,
        "preview": [
            {"row": row.number, "to": row.phone, "parameters": values_of(row.cells, campaign.sources)}
            for row in rows.recipients(campaign, PREVIEW_ROWS)
        ],
        "rejected_counts": {str(state): found[state] for state in CampaignRow.LEFT_OUT},
        "rejected": [
            {"row": row.number, "code": row.state, "reason": row.reason}
            for row in rows.first_of(campaign, CampaignRow.LEFT_OUT, MAX_REJECTED_LISTED * is_mapped)
        ],
    }


def rejected_table(campaign: Campaign) -> Iterator[list[Any]]:
    """The file's own columns come first, so that it can be mended and uploaded again."""
    yield [*campaign.headings, _("Row"), _("Reason")]
    for batch in rows.in_batches(campaign.rows.filter(state__in=CampaignRow.LEFT_OUT)):
        for row in batch:
            yield [*_own_cells(campaign, row), row.number, row.reason]


def results_table(campaign: Campaign) -> Iterator[list[Any]]:
    words, zone = status_words(), ZoneInfo(campaign.tenant.time_zone)
    yield [
        *campaign.headings,
        _("Row"),
        _("Sent to"),
        _("Status"),
        _("Reason"),
        _("Queued at"),
        "notification_id",
    ]
    for batch in rows.in_batches(campaign.rows.all()):
        ids = [row.notification_id for row in batch if row.state == State.QUEUED]
        found = Notification.objects.filter(pk__in=ids).values_list("pk", "status", "error_code", "due_at")
        sent = {
            pk: [
                words[status],
                str(CAUSES[code].words) if code else "",
                f"{at.astimezone(zone):%Y-%m-%d %H:%M:%S}" if at else "",
                pk,
            ]
            for pk, status, code, at in found
        }
        for row in batch:
            unsent = [words.get(_shown_as(campaign, row.state)), row.reason, "", ""]
            yield [*_own_cells(campaign, row), row.number, row.phone, *sent.get(row.notification_id, unsent)]


def _own_cells(campaign: Campaign, row: CampaignRow) -> list[str]:
    return [cell_at(row.cells, column) for column in range(len(campaign.headings))]


def download(actor: Actor, campaign_id: UUID, part: str) -> FileResponse:
    """`part` is "rejected" or "results"."""
    campaign = get_campaign(actor, campaign_id)
    table = rejected_table(campaign) if part == "rejected" else results_table(campaign)
    return exports.download(actor, campaign.tenant, f"{campaign.name[:80]} {part}", table)
