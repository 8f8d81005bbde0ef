"""Sends again, on purpose, the rows that failed, were not confirmed or were not sent in time."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated
from uuid import UUID

from annotated_types import MaxLen
from django.db.models import Case, Value, When

from conversations.db.changes import retry_races, transaction
from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns import controls
from conversations.services.campaigns.lookup import get_campaign, stale
from conversations.services.campaigns.rows import NUMBER_BOUND, with_status
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import (
    Between,
    Input,
)
from conversations.services.common.schemas import OneOf

State = CampaignRow.State
RESENDABLE = ("failed", "unknown", "not_sent")


@dataclass(frozen=True)
class RowChoice(Input):
    status: Annotated[str, OneOf(RESENDABLE)]
    rows: Annotated[list[Annotated[int, Between(1, NUMBER_BOUND - 1)]] | None, MaxLen(1000)] = None
    """Row numbers. By default, all rows with the status."""
    count: Annotated[int | None, Between(0, NUMBER_BOUND)] = None
    """How many rows you mean. If the number differs, the answer is 409 `stale`."""


@retry_races
def resend(
    actor: Actor,
    campaign_id: UUID,
    chosen: RowChoice,
    *,
    not_after: datetime | None = None,
    version: str | None = None,
) -> Campaign:
    """The rows wait their turn again, under the same limits. A completed campaign runs again for them."""
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        controls.refuse_cancelled(campaign)
        again = Case(When(state=State.QUEUED, then=Value(State.RESENDING)), default=Value(State.WAITING))
        found = with_status(campaign, chosen.status)
        if chosen.rows is not None:
            found = found.filter(number__in=chosen.rows)
        count = found.update(state=again, reason="")
        if chosen.count not in (None, count):
            raise stale()
        if count:
            controls.set_times(changes, campaign, None, not_after or controls.renewed_deadline(campaign))
            if campaign.status == Campaign.Status.COMPLETED:
                controls.run(changes, campaign)
    return campaign
