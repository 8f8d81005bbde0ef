"""The guarded way to a campaign, and the version by which a request names what its author saw."""

from hashlib import blake2b
from uuid import UUID

import orjson
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations.models import Campaign
from conversations.services.campaigns import recent
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import NotFound, Refusal

Status = Campaign.Status


def campaigns_of(actor: Actor) -> QuerySet[Campaign]:
    mine = Campaign.objects.filter(tenant_id=actor.tenant_id).exclude(status=Status.IMPORTING)
    return mine.select_related("tenant", "account", "template").order_by("-id")


def get_campaign(
    actor: Actor, campaign_id: UUID, *, version: str | None = None, lock: bool = False
) -> Campaign:
    """With a version, refuses a campaign that has changed since."""
    found = campaigns_of(actor).filter(id=campaign_id)
    campaign = (found.select_for_update(of=("self",), no_key=True) if lock else found).first()
    if campaign is None:
        raise NotFound(_("Campaign not found."), code="campaign_not_found")
    if version is not None and version != version_of(campaign, recent_count(campaign)):
        raise stale()
    return campaign


def recent_count(campaign: Campaign) -> int:
    return recent.count(campaign) if campaign.status == Status.DRAFT else 0


def version_of(campaign: Campaign, recent_count: int) -> str:
    """Changes with the status, the schedule, the columns, the recipients and the template's wording."""
    shown = [
        campaign.status,
        campaign.starts_at,
        campaign.not_after,
        campaign.phone_column,
        campaign.sources,
        campaign.skip_recent,
        campaign.screening_id,
        campaign.recipient_count,
        campaign.template.components,
        recent_count,
    ]
    return blake2b(orjson.dumps(shown, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()


def stale() -> Refusal:
    words = _("The campaign has changed since it was shown to you, so this request did nothing. Look again.")
    return Refusal("stale", words, field="version")
