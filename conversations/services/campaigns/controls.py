"""Starts, schedules, pauses and cancels campaigns. Asking twice changes nothing."""

from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Campaign, CampaignRow
from conversations.models.campaigns import DEFAULT_DURATION
from conversations.queues import Queue
from conversations.services.campaigns import mapping
from conversations.services.campaigns.lookup import get_campaign
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.sending import campaign_returns
from conversations.services.templates.usage import sendable_layout

Status, State = Campaign.Status, CampaignRow.State
UNDER_WAY = (Status.SCHEDULED, Status.RUNNING, Status.PAUSED)


def check_sendable(campaign: Campaign) -> None:
    if not campaign.recipient_count:
        raise Refusal("no_recipients", _("This campaign has no one to send to."))
    sendable_layout(campaign.template, field="template")
    if not mapping.is_mapped(campaign):
        words = _(
            "The template's values have changed, or the rows are not checked yet. Set the columns again."
        )
        raise Refusal("mapping_needed", words, field="mapping")


@retry_races
def start(
    actor: Actor,
    campaign_id: UUID,
    send_at: datetime | None = None,
    *,
    not_after: datetime | None = None,
    version: str | None = None,
) -> Campaign:
    """Also resumes a paused campaign, and moves a scheduled one to the time given."""
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        if campaign.status in (Status.RUNNING, Status.COMPLETED):
            return campaign
        refuse_cancelled(campaign)
        check_sendable(campaign)
        if campaign.starts_at is None or campaign.starts_at > clock.now():
            changes.set(campaign, user_id=actor.user.pk if actor.user else None)
            changes.set(campaign, api_key_id=actor.api_key.id if actor.api_key else None)
        set_times(changes, campaign, send_at, not_after)
        run(changes, campaign)
    return campaign


@retry_races
def reschedule(
    actor: Actor,
    campaign_id: UUID,
    send_at: datetime | None = None,
    *,
    not_after: datetime | None = None,
    version: str | None = None,
) -> Campaign:
    """Changes only the times that are given. A paused campaign stays paused."""
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        if campaign.status not in UNDER_WAY:
            raise Refusal(
                "not_running", _("Only a scheduled, running or paused campaign has times to change.")
            )
        set_times(changes, campaign, send_at, not_after or renewed_deadline(campaign))
        if campaign.status == Status.PAUSED:
            stop(changes, campaign, Status.PAUSED, campaign.waiting_for)
        else:
            campaign_returns.withdraw_queued(changes, campaign)  # They carry the old deadline.
            run(changes, campaign)
    return campaign


def set_times(
    changes: Changes, campaign: Campaign, send_at: datetime | None, not_after: datetime | None
) -> None:
    now = clock.now()
    # A repeated start, or a resume, must not bring forward what was set for later.
    due_at = max(now, send_at or campaign.starts_at or now)
    if campaign.starts_at is None or max(campaign.starts_at, due_at) > now:
        changes.set(campaign, starts_at=due_at)
    changes.set(campaign, not_after=not_after or campaign.not_after)
    if campaign.deadline and campaign.deadline <= due_at:
        raise Invalid("not_after", _("The “not after” time must be later than now and than the start."))


def renewed_deadline(campaign: Campaign) -> datetime | None:
    return clock.now() + DEFAULT_DURATION if campaign.is_overdue() else None


def run(changes: Changes, campaign: Campaign) -> None:
    """Hands it to the feeder, now or at its start."""
    now = clock.now()
    due_at = max(now, campaign.starts_at or now)
    changes.set(campaign, status=Status.SCHEDULED if due_at > now else Status.RUNNING, look_at=due_at)
    changes.set(campaign, waiting_for="", pause_cause="", finished_at=None)
    changes.wake(Queue.CAMPAIGNS)


@retry_races
def pause(actor: Actor, campaign_id: UUID, *, version: str | None = None) -> Campaign:
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        if campaign.status not in UNDER_WAY:
            raise Refusal("not_running", _("This campaign is not being sent, so it cannot be paused."))
        stop(changes, campaign, Status.PAUSED)
    return campaign


@retry_races
def cancel(actor: Actor, campaign_id: UUID, *, version: str | None = None) -> Campaign:
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        if campaign.status == Status.COMPLETED:
            raise Refusal("campaign_completed", _("This campaign has been sent, so it cannot be cancelled."))
        changes.set(campaign, finished_at=campaign.finished_at or clock.now())
        stop(changes, campaign, Status.CANCELLED)
        drop_resends(campaign)
    return campaign


def stop(changes: Changes, campaign: Campaign, status: str, waiting_for: str = "") -> None:
    """Takes its messages back out of the queue; their rows wait again. The caller holds its lock."""
    if not campaign_returns.withdraw_queued(changes, campaign):
        look_at: datetime | None = clock.now()  # The feeder watches the calls in flight.
    else:
        look_at = campaign.deadline if status == Status.PAUSED else None
    changes.set(campaign, status=status, waiting_for=waiting_for, look_at=look_at)


def drop_resends(campaign: Campaign) -> None:
    """Rows that will not go again after all show what became of their first message."""
    campaign.rows.filter(state=State.RESENDING).update(state=State.QUEUED)


def refuse_cancelled(campaign: Campaign) -> None:
    if campaign.status == Status.CANCELLED:
        raise Refusal("campaign_cancelled", _("This campaign was cancelled, so it cannot start."))
