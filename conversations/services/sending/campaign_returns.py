"""Takes a campaign's messages back out of the sending queue, so that their rows wait instead of failing."""

from django.db.models import QuerySet

from conversations.db.changes import Changes
from conversations.models import Campaign, CampaignRow, Notification
from conversations.models.notifications import Status as Delivery
from conversations.queues import Queue
from conversations.services.threads import access, outbox, statuses
from conversations.whatsapp.errors import Failure

State, Status = CampaignRow.State, Campaign.Status


def in_queue(campaign: Campaign) -> QuerySet[Notification]:
    return Notification.objects.filter(campaign=campaign, status=Delivery.PENDING)


def withdraw_queued(changes: Changes, campaign: Campaign) -> bool:
    """The caller holds the campaign's lock. False if calls in flight kept some in the queue."""
    ids = list(in_queue(campaign).values_list("pk", flat=True))
    locked = access.lock_conversations_of(ids)
    queued = list(in_queue(campaign).filter(conversation_id__in=locked).select_related("message"))
    withdrawn = [notification for notification in queued if statuses.can_cancel(notification)]
    for notification in withdrawn:
        notification.conversation = locked[notification.conversation_id]
        _withdraw(changes, notification, None)
    CampaignRow.objects.filter(notification__in=withdrawn).update(state=State.WAITING)
    return len(withdrawn) == len(ids)


def give_back(changes: Changes, notification: Notification, failure: Failure) -> None:
    """For a caller that holds the conversation's lock, and so must not wait for the campaign's.

    The feeder finds the row by its state, and pauses the campaign if the row has a reason.
    """
    _withdraw(changes, notification, failure)
    reason = failure.cause.code if failure.stops_the_template else ""
    CampaignRow.objects.filter(notification=notification).update(state=State.RETURNED, reason=reason)
    changes.wake(Queue.CAMPAIGNS)


def is_campaign_stopped(notification: Notification) -> bool:
    """A refusal can come by receipt long after a pause or a cancel took the others out of the queue."""
    if not notification.campaign_id:
        return False
    stopped = (Status.PAUSED, Status.SCHEDULED, Status.CANCELLED)
    return Campaign.objects.filter(id=notification.campaign_id, status__in=stopped).exists()


def _withdraw(changes: Changes, notification: Notification, failure: Failure | None) -> None:
    outbox.set_status(changes, notification, Delivery.CANCELLED, failure)
    changes.set(notification, campaign_id=None)
