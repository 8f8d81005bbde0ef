"""Sends again, on purpose, the rows that failed, were not confirmed or were not sent in time."""

from datetime import datetime
from uuid import UUID

from django.db.models import Case, QuerySet, Value, When
from django.utils.translation import gettext as _

from conversations.db.changes import retry_races, transaction
from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns import controls, rows
from conversations.services.campaigns.lookup import get_campaign, stale
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments
from conversations.services.common.refusals import Invalid

State = CampaignRow.State
RESENDABLE = ("failed", "unknown", "not_sent")
MAX_NAMED_ROWS = 1000


@retry_races
def resend(
    actor: Actor,
    campaign_id: UUID,
    arguments: Arguments,
    *,
    not_after: datetime | None = None,
    version: str | None = None,
) -> Campaign:
    """The rows wait their turn again, under the same limits. A completed campaign runs again for them."""
    expected = arguments.number("count", 0, rows.NUMBER_BOUND)
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        controls.refuse_cancelled(campaign)
        again = Case(When(state=State.QUEUED, then=Value(State.RESENDING)), default=Value(State.WAITING))
        count = _chosen_rows(campaign, arguments).update(state=again, reason="")
        if expected not in (None, count):
            raise stale()
        if count:
            controls.set_times(changes, campaign, None, not_after or controls.renewed_deadline(campaign))
            if campaign.status == Campaign.Status.COMPLETED:
                controls.run(changes, campaign)
    return campaign


def _chosen_rows(campaign: Campaign, arguments: Arguments) -> QuerySet[CampaignRow]:
    found = rows.with_status(campaign, rows.read_status(arguments, RESENDABLE))
    if (numbers := arguments.raw("rows")) is None:
        return found
    if (
        not isinstance(numbers, list)
        or len(numbers) > MAX_NAMED_ROWS
        or not all(map(_is_row_number, numbers))
    ):
        raise Invalid("rows", _("rows must be a list of up to %d row numbers.") % MAX_NAMED_ROWS)
    return found.filter(number__in=numbers)


def _is_row_number(given: object) -> bool:
    return type(given) is int and 0 < given < rows.NUMBER_BOUND
