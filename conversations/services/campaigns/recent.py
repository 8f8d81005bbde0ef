"""Finds the rows whose message another campaign sent to the same phone in the last day, or is about to."""

from datetime import timedelta

from django.db.models import Q

from conversations import clock
from conversations.models import Campaign, CampaignRow
from conversations.models.notifications import NOT_AN_ANSWER

PERIOD = timedelta(hours=24)
State, Status = CampaignRow.State, Campaign.Status


def count(campaign: Campaign) -> int:
    """How many of its waiting rows they are."""
    if not (others := fingerprints(campaign)):
        return 0
    own = campaign.rows.filter(state=State.WAITING).values_list("fingerprint", flat=True)
    return len(others.intersection(own))


def fingerprints(campaign: Campaign) -> set[int | None]:
    """They are compared in Python, since the planner knows nothing yet of rows that were just imported."""
    now = clock.now()
    others = Campaign.objects.filter(
        Q(finished_at=None) | Q(finished_at__gte=now - PERIOD),
        tenant_id=campaign.tenant_id,
        template__name=campaign.template.name,
        template__language=campaign.template.language,
        starts_at__lte=now + PERIOD,
    ).exclude(id=campaign.id)
    found: set[int | None] = set()
    for other in others:
        if not other.finished_at:
            unsent = other.rows.filter(state__in=(State.WAITING, State.RETURNED, State.RESENDING))
            found.update(unsent.values_list("fingerprint", flat=True))
        sent = other.rows.filter(state=State.QUEUED, notification__due_at__gte=now - PERIOD)
        found.update(
            sent.exclude(notification__status__in=NOT_AN_ANSWER).values_list("fingerprint", flat=True)
        )
    return found - {None}
