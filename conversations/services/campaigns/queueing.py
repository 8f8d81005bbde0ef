"""Turns a campaign's rows into messages in the sending queue. The caller holds the campaign's lock."""

from conversations.db.changes import Changes, Raced
from conversations.models import Campaign, CampaignRow, Notification
from conversations.models.notifications import Kind
from conversations.models.notifications import Status as Delivery
from conversations.services.campaigns import controls, rows
from conversations.services.campaigns.mapping import values_of
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Refusal
from conversations.services.sending import notifications
from conversations.services.templates.usage import fill_template
from conversations.services.threads import access, outbox, statuses

State = CampaignRow.State
_MAY_GO_AGAIN = (Delivery.CANCELLED, *statuses.FAILED_OR_UNKNOWN)
_ABOUT_ITS_FILE = ("mime_type", "filename")  # Added to a payload when it is queued


def may_send(campaign: Campaign) -> bool:
    try:
        controls.check_sendable(campaign)
    except Refusal:
        return False
    return not campaign.is_overdue()


def queue(changes: Changes, campaign: Campaign, batch: list[CampaignRow]) -> None:
    # Conversations are locked in one query, so rows with no message yet wait for the next round.
    if tried := {row.notification_id: row for row in batch if row.notification_id}:
        locked = access.lock_conversations_of(tried)
        for notification in Notification.objects.filter(pk__in=tried).select_related("message"):
            if notification.conversation_id not in locked:
                raise Raced
            notification.conversation = locked[notification.conversation_id]
            _queue_again(changes, campaign, tried[notification.pk], notification)
    else:
        _queue_new(changes, campaign, batch)


def _queue_new(changes: Changes, campaign: Campaign, batch: list[CampaignRow]) -> None:
    actor = Actor(campaign.tenant_id, api_key=campaign.api_key, user=campaign.user)
    requests = [rows.request_for(campaign, row, row.phone, campaign.deadline) for row in batch]
    results = notifications.queue_many(changes, actor, requests, Kind.CAMPAIGN, campaign_id=campaign.id)
    refused = []
    for row, result in zip(batch, results, strict=True):
        if isinstance(result, Refusal):
            refused.append((row, result))
        else:
            changes.set(row, state=State.QUEUED, notification_id=result["notification_id"])
    if refused:
        campaign.template.refresh_from_db()
        if may_send(campaign):  # Else the template or the deadline is the cause, and the rows wait.
            for row, refusal in refused:
                changes.set(row, state=State.REFUSED, reason=refusal.message)


def _queue_again(changes: Changes, campaign: Campaign, row: CampaignRow, notification: Notification) -> None:
    """The same message goes under the same id. If a receipt has shown that it arrived, it does not go."""
    if notification.status in _MAY_GO_AGAIN:
        if _is_outdated(campaign, row, notification):
            changes.set(notification, campaign_id=None)
            changes.set(row, state=State.WAITING, notification_id=None)
            return
        outbox.make_due(changes, notification, expires_at=campaign.deadline)
    changes.set(notification, campaign_id=campaign.id)
    changes.set(row, state=State.QUEUED)


def _is_outdated(campaign: Campaign, row: CampaignRow, notification: Notification) -> bool:
    """Whether the template or the columns have changed since the message was made."""
    values = values_of(row.cells, campaign.sources)
    try:
        today = fill_template(campaign.template, values, field="template", values_field="parameters")
    except Refusal:
        return True
    made = {
        part: value for part, value in notification.message.payload.items() if part not in _ABOUT_ITS_FILE
    }
    return made != today.payload
