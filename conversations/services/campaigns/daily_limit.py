"""Meta's limit on the customers that a portfolio reaches with templates in a rolling 24 hours.

Meta does not say which numbers share a portfolio, so all of a tenant's are taken to. Templates sent
inside a window count too. Both err on the side of waiting.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import QuerySet

from conversations import clock
from conversations.db.changes import Changes
from conversations.models import Campaign, CampaignRow, Message
from conversations.models.campaigns import DEFAULT_DURATION
from conversations.models.notifications import NOT_AN_ANSWER

PERIOD = timedelta(hours=24, minutes=5)  # A message reaches Meta a little after it is queued.
RECOUNT_EVERY = timedelta(seconds=30)


class Forecast(NamedTuple):
    limit: int
    remaining: int
    held: int  # Recipients who would have to wait
    until: datetime  # The earliest that the first of them could go
    outlasts_default: bool  # Some might still be waiting at the default deadline


def room(changes: Changes, campaign: Campaign, wanted: int) -> int:
    """How many of `wanted` more customers fit."""
    limit, now, counted_at = campaign.account.daily_limit, clock.now(), campaign.daily_counted_at
    if limit is None:
        return wanted
    if counted_at and now - counted_at < RECOUNT_EVERY:
        # A day's count is slow under a large limit. Far from it, the last count plus what came since will do.
        at_most = campaign.daily_used + _templates_since(campaign, clock.whole_second(counted_at)).count()
        if at_most + wanted <= limit:
            return wanted
    used = _used(campaign)
    changes.set(campaign, daily_used=used, daily_counted_at=now)
    return max(0, min(wanted, limit - used))


def forecast(campaign: Campaign) -> Forecast | None:
    """What the limit would do to a draft that started now. None if it would hold nobody back."""
    if (limit := campaign.account.daily_limit) is None:
        return None
    running = Campaign.objects.filter(tenant_id=campaign.tenant_id, status=Campaign.Status.RUNNING)
    ahead = sum(other.rows.filter(state=CampaignRow.State.WAITING).count() for other in running)
    remaining = limit - _used(campaign) - ahead  # Negative while others need the next days' room too
    if (held := campaign.recipient_count - max(0, remaining)) <= 0:
        return None
    most = max(0, remaining + limit * (DEFAULT_DURATION // PERIOD))
    until = frees_at(campaign) or clock.now() + PERIOD
    return Forecast(limit, max(0, remaining), held, until, campaign.recipient_count > most)


def frees_at(campaign: Campaign) -> datetime | None:
    """The earliest that there can be room again."""
    oldest = _templates_since(campaign, clock.now() - PERIOD).order_by("occurred_at").first()
    return oldest.occurred_at + PERIOD if oldest else None


def _used(campaign: Campaign) -> int:
    return _templates_since(campaign, clock.now() - PERIOD).values("conversation_id").distinct().count()


def _templates_since(campaign: Campaign, since: datetime) -> QuerySet[Message]:
    return Message.objects.filter(
        tenant_id=campaign.tenant_id, occurred_at__gte=since, notification__template__isnull=False
    ).exclude(notification__status__in=NOT_AN_ANSWER)
