"""Starts, pauses and cancels campaigns. Asking twice changes nothing."""

from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Campaign, CampaignRow, Notification
from conversations.models.notifications import Status as Delivery
from conversations.services import access, outbox, statuses, templates
from conversations.services.actors import Actor
from conversations.services.refusals import NotFound, Refusal
from conversations.wakeups import Lane

Status = Campaign.Status


def campaigns_of(actor: Actor) -> QuerySet[Campaign]:
    mine = Campaign.objects.filter(tenant_id=actor.tenant_id).exclude(status=Status.IMPORTING)
    return mine.select_related("tenant", "account", "template").order_by("-id")


def get_campaign(actor: Actor, campaign_id: UUID, *, lock: bool = False) -> Campaign:
    found = campaigns_of(actor).filter(id=campaign_id)
    campaign = (found.select_for_update(of=("self",), no_key=True) if lock else found).first()
    if campaign is None:
        raise NotFound(_("Campaign not found."), code="campaign_not_found")
    return campaign


def no_recipients() -> Refusal:
    return Refusal("no_recipients", _("This campaign has no one to send to."))


@retry_races
def start(actor: Actor, campaign_id: UUID, send_at: datetime | None = None) -> Campaign:
    """Also resumes a paused campaign, and moves a scheduled one to the time given."""
    with transaction() as changes:
        campaign, now = get_campaign(actor, campaign_id, lock=True), clock.now()
        if campaign.status in (Status.RUNNING, Status.COMPLETED):
            return campaign
        if campaign.status == Status.CANCELLED:
            raise Refusal("campaign_cancelled", _("This campaign was cancelled, so it cannot start."))
        if not campaign.recipient_count:
            raise no_recipients()
        templates.sendable_layout(campaign.template, field="template")
        # A repeated start, or a resume, must not bring forward what was set for later.
        due_at = max(now, send_at or campaign.starts_at or now)
        if campaign.starts_at is None or campaign.starts_at > now:
            changes.set(campaign, starts_at=due_at)
            changes.set(campaign, user_id=actor.user.pk if actor.user else None)
            changes.set(campaign, api_key_id=actor.api_key.id if actor.api_key else None)
        status = Status.SCHEDULED if due_at > now else Status.RUNNING
        changes.set(campaign, status=status, look_at=due_at, waiting_for="")
        changes.wake(Lane.CAMPAIGNS)
    return campaign


@retry_races
def pause(actor: Actor, campaign_id: UUID) -> Campaign:
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, lock=True)
        if campaign.status not in (Status.SCHEDULED, Status.RUNNING, Status.PAUSED):
            raise Refusal("not_running", _("This campaign is not being sent, so it cannot be paused."))
        stop(changes, campaign, Status.PAUSED)
    return campaign


@retry_races
def cancel(actor: Actor, campaign_id: UUID) -> Campaign:
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, lock=True)
        if campaign.status == Status.COMPLETED:
            raise Refusal("campaign_completed", _("This campaign has been sent, so it cannot be cancelled."))
        changes.set(campaign, finished_at=campaign.finished_at or clock.now())
        stop(changes, campaign, Status.CANCELLED)
    return campaign


def in_queue(campaign: Campaign) -> QuerySet[Notification]:
    return Notification.objects.filter(campaign=campaign, status=Delivery.PENDING)


def stop(changes: Changes, campaign: Campaign, status: str, waiting_for: str = "") -> None:
    """Takes its messages back out of the queue; their rows wait again. The caller holds its lock."""
    ids = list(in_queue(campaign).values_list("pk", flat=True))
    locked = access.lock_conversations_of(ids)
    queued = list(in_queue(campaign).filter(conversation_id__in=locked).select_related("message"))
    withdrawn = [notification for notification in queued if statuses.can_cancel(notification)]
    for notification in withdrawn:
        notification.conversation = locked[notification.conversation_id]
        outbox.set_status(changes, notification, Delivery.CANCELLED)
        changes.set(notification, campaign_id=None)
    CampaignRow.objects.filter(notification__in=withdrawn).update(state=CampaignRow.State.WAITING)
    # A call in flight may fail and return to the queue, so the feeder watches until none is left.
    look_at = clock.now() if len(withdrawn) < len(ids) else None
    changes.set(campaign, status=status, waiting_for=waiting_for, look_at=look_at)
