"""Moves recipients into the sending queue just in time, a few seconds' worth ahead of the dispatcher.

A row leaves `waiting` in the transaction that queues its message, so a crash can neither lose nor double it.
"""

from datetime import timedelta

from django.db.models import QuerySet

from conversations import clock
from conversations.db.changes import Changes, Raced, is_passing, retry_races, transaction
from conversations.models import Campaign, CampaignRow, Notification
from conversations.models.notifications import Kind
from conversations.models.notifications import Status as Delivery
from conversations.services import access, notifications, outbox, templates
from conversations.services.actors import Actor
from conversations.services.campaigns import controls, daily_limit, drafts, rows
from conversations.services.refusals import Refusal
from conversations.services.turns import take_turn

Status, Wait, State = Campaign.Status, Campaign.Wait, CampaignRow.State
BATCH = 100  # Small, as a live reply to one of these customers waits for the transaction
SECONDS_AHEAD = 3
MAX_AHEAD = 1500
LOOK_AGAIN = {Wait.THROUGHPUT: 0.25, Wait.NUMBER: 2, Wait.DAILY_LIMIT: 30}
LOOK_AFTER_FAULT = timedelta(minutes=1)


def feed_next_campaign() -> bool:
    """True when there may be more."""
    due = Campaign.objects.filter(look_at__lte=clock.now()).order_by("look_at")
    first = due.values_list("id", flat=True).first()
    if first is None:
        return False
    campaign = due.filter(id=first)
    try:
        return _look_at(campaign)
    except Exception as error:
        if not is_passing(error):  # Else it would stay first in line, ahead of every tenant's.
            campaign.update(look_at=clock.now() + LOOK_AFTER_FAULT)
        raise


@retry_races
def _look_at(due: QuerySet[Campaign]) -> bool:
    with transaction() as changes:
        if take_turn("campaigns") is None:  # One at a time, since campaigns share the daily limit.
            return False
        campaign = (
            due.select_related("account", "template").select_for_update(of=("self",), no_key=True).first()
        )
        if campaign is None:
            return True  # Another worker has just seen to it.
        if campaign.status == Status.IMPORTING:
            _clear_away(changes, campaign)
        elif campaign.status in (Status.PAUSED, Status.CANCELLED):
            controls.stop(changes, campaign, campaign.status, campaign.waiting_for)
            if campaign.look_at:
                _look_again(changes, campaign, 1)
        elif not rows.first_of(campaign, [State.WAITING], 1) and not controls.in_queue(campaign).exists():
            changes.set(
                campaign, status=Status.COMPLETED, finished_at=clock.now(), look_at=None, waiting_for=""
            )
        elif not _template_still_fits(campaign):
            controls.stop(changes, campaign, Status.PAUSED, Wait.TEMPLATE)
        else:
            _feed(changes, campaign)
    return True


def _template_still_fits(campaign: Campaign) -> bool:
    """Else every row left would fail. Meta pauses a template over complaints, so a person decides."""
    try:
        templates.sendable_layout(campaign.template, field="template")
    except Refusal:
        return False
    return len(drafts.value_names(campaign.template)) == len(campaign.sources)


def _feed(changes: Changes, campaign: Campaign) -> None:
    account, queued = campaign.account, controls.in_queue(campaign).count()
    # A paused number needs one message to probe with. More would only expire.
    ahead = 1 if account.paused_at else min(MAX_AHEAD, SECONDS_AHEAD * account.throughput)
    wanted = max(0, min(BATCH, ahead - queued))
    batch = rows.first_of(campaign, [State.WAITING], wanted)
    room = daily_limit.room(changes, campaign, len(batch)) if batch else 0
    if room:
        _queue(changes, campaign, batch[:room])
    wait = Wait.NUMBER if account.paused_at else Wait.DAILY_LIMIT if room < len(batch) else Wait.THROUGHPUT
    changes.set(campaign, status=Status.RUNNING, waiting_for=wait)
    _look_again(changes, campaign, 0 if room == BATCH else LOOK_AGAIN[wait])


def _queue(changes: Changes, campaign: Campaign, batch: list[CampaignRow]) -> None:
    if withdrawn := [row for row in batch if row.notification_id]:
        _requeue(changes, campaign, withdrawn)
        return  # Conversations are locked in one query, so the others wait for the next round.
    actor = Actor(campaign.tenant_id, api_key=campaign.api_key, user=campaign.user)
    requests = [rows.request_for(campaign, row, row.phone) for row in batch]
    results = notifications.queue_many(changes, actor, requests, Kind.CAMPAIGN, campaign_id=campaign.id)
    for row, result in zip(batch, results, strict=True):
        if isinstance(result, Refusal):
            changes.set(row, state=State.REFUSED, reason=result.message)
        else:
            changes.set(row, state=State.QUEUED, notification_id=result["notification_id"])


def _requeue(changes: Changes, campaign: Campaign, withdrawn: list[CampaignRow]) -> None:
    """What a pause took back goes under the same id, so a row never has two messages."""
    ids = [row.notification_id for row in withdrawn if row.notification_id]
    locked = access.lock_conversations_of(ids)
    for notification in Notification.objects.filter(pk__in=ids).select_related("message"):
        if notification.conversation_id not in locked:
            raise Raced
        notification.conversation = locked[notification.conversation_id]
        changes.set(notification, campaign_id=campaign.id)
        if notification.status == Delivery.CANCELLED:
            outbox.make_due(changes, notification)
    for row in withdrawn:
        changes.set(row, state=State.QUEUED)


def _look_again(changes: Changes, campaign: Campaign, seconds: float) -> None:
    changes.set(campaign, look_at=clock.now() + timedelta(seconds=seconds))


def _clear_away(changes: Changes, campaign: Campaign) -> None:
    """A discarded draft, or an import that never ended."""
    if ids := list(campaign.rows.values_list("id", flat=True)[: rows.BATCH]):
        CampaignRow.objects.filter(id__in=ids).delete()
        _look_again(changes, campaign, 0)
    else:
        campaign.delete()
