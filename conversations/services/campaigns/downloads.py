"""A campaign's rows as CSV files. The file's own columns come first."""

from collections.abc import Iterator
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns import progress, rows
from conversations.services.campaigns.tables import SURPLUS_HEADING
from conversations.services.common.actors import Actor
from conversations.services.spreadsheets import exports


def rejected(actor: Actor, campaign: Campaign) -> exports.Export:
    return exports.export(actor, campaign.tenant, f"{campaign.name[:80]} rejected", rejected_table(campaign))


def results(actor: Actor, campaign: Campaign) -> exports.Export:
    return exports.export(actor, campaign.tenant, f"{campaign.name[:80]} results", _results_table(campaign))


def fixable(campaign: Campaign) -> QuerySet[CampaignRow]:
    """Repeats and hidden rows are left out on purpose. Uploaded again, they would be sent."""
    return campaign.rows.filter(state=CampaignRow.State.INVALID, hidden=False)


def rejected_table(campaign: Campaign) -> Iterator[list[Any]]:
    """For mending and uploading again. Surplus cells stay beside those that they were split from."""
    width = len(campaign.headings) + _surplus(campaign)
    yield [*_padded(campaign.headings, width, SURPLUS_HEADING), _("Row"), _("Reason")]
    for batch in rows.in_batches(fixable(campaign)):
        for row in batch:
            cells = row.cells if row.shifted else row.cells[: len(campaign.headings)]
            yield [*_padded(cells, width), row.number, row.reason]


def _results_table(campaign: Campaign) -> Iterator[list[Any]]:
    words, zone, width = progress.status_labels(), ZoneInfo(campaign.tenant.time_zone), len(campaign.headings)
    added = [_("Row"), _("Sent to"), _("Status"), _("Reason"), _("Queued at"), "notification_id"]
    yield [*campaign.headings, *added, *[SURPLUS_HEADING] * _surplus(campaign)]
    for batch in rows.in_batches(campaign.rows.all()):
        for row, outcome in zip(batch, progress.outcomes(campaign, batch), strict=True):
            yield [
                *_padded(row.cells[:width], width),
                row.number,
                row.phone,
                words.get(outcome.status),
                outcome.reason,
                f"{outcome.queued_at.astimezone(zone):%Y-%m-%d %H:%M:%S}" if outcome.queued_at else "",
                outcome.notification_id,
                *(row.cells[width:] if row.shifted else []),
            ]


def _surplus(campaign: Campaign) -> int:
    """How many cells the longest row has past the headings."""
    shifted = campaign.rows.filter(state=CampaignRow.State.INVALID, shifted=True).values_list(
        "cells", flat=True
    )
    return max([0, *(len(cells) - len(campaign.headings) for cells in shifted.iterator())])


def _padded(cells: list[str], width: int, filler: str = "") -> list[str]:
    return cells + [filler] * (width - len(cells))
