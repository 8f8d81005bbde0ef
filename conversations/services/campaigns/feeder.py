"""Moves recipients into the sending queue just in time, a few seconds' worth ahead of the dispatcher.

A row leaves `waiting` in the transaction that queues its message, so a crash can neither lose nor double it.
"""

from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet

from conversations import clock
from conversations.db.changes import Changes, is_transient, retry_races, transaction
from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns import controls, daily_limit, queueing, rows
from conversations.services.common.locks import try_lock
from conversations.services.numbers import number_health
from conversations.services.sending import campaign_returns

Status, Wait, State = Campaign.Status, Campaign.Wait, CampaignRow.State
DUE = (State.WAITING, State.RESENDING)
BATCH = 100  # Small, as a live reply to one of these customers waits for the transaction
SECONDS_AHEAD = 3
MAX_AHEAD = 1500
LOOK_AGAIN = {Wait.THROUGHPUT: 0.25, Wait.META: 1, Wait.NUMBER: 2, Wait.DAILY_LIMIT: 30}
LOOK_AFTER_FAULT = timedelta(minutes=1)
BRIEF_SLOWDOWN = timedelta(seconds=2)  # A shorter wait is part of keeping to the throughput.


def feed_next_campaign() -> bool:
    """True when there may be more."""
    for campaign_id in CampaignRow.objects.filter(state=State.RETURNED).values_list("campaign", flat=True)[
        :1
    ]:
        _take_in_returned_rows(campaign_id)
    due = Campaign.objects.filter(look_at__lte=clock.now()).order_by("look_at")
    first = due.values_list("id", flat=True).first()
    if first is None:
        return False
    campaign = due.filter(id=first)
    try:
        return _look_at(campaign)
    except Exception as error:
        if not is_transient(error):  # Else it would stay first in line, ahead of every tenant's.
            campaign.update(look_at=clock.now() + LOOK_AFTER_FAULT)
        raise


@retry_races
def _take_in_returned_rows(campaign_id: UUID) -> None:
    """They wait again, even if the campaign had completed: Meta can refuse a message long after taking it."""
    with transaction() as changes:
        campaign = Campaign.objects.filter(id=campaign_id).select_for_update(no_key=True).first()
        if campaign is None:
            return
        returned = list(campaign.rows.filter(state=State.RETURNED).only("state", "reason")[: rows.BATCH])
        cause = max((row.reason for row in returned), default="")
        for row in returned:
            changes.set(row, state=State.WAITING, reason="")
        if returned and campaign.status in (Status.RUNNING, Status.COMPLETED):
            changes.set(campaign, status=Status.RUNNING, finished_at=None, look_at=clock.now())
            if cause:
                changes.set(campaign, status=Status.PAUSED, waiting_for=Wait.TEMPLATE, pause_cause=cause)


@retry_races
def _look_at(due: QuerySet[Campaign]) -> bool:
    with transaction() as changes:
        if try_lock("campaigns") is None:  # One at a time, since campaigns share the daily limit.
            return False
        campaign = (
            due.select_related("account", "template").select_for_update(of=("self",), no_key=True).first()
        )
        if campaign is None:
            return True  # Another worker has just seen to it.
        if campaign.status == Status.IMPORTING:
            _clear_away(changes, campaign)
        elif campaign.status != Status.CANCELLED and campaign.is_overdue():
            _expire(changes, campaign)
        elif campaign.status in (Status.PAUSED, Status.CANCELLED):
            controls.stop(changes, campaign, campaign.status, campaign.waiting_for)
            if campaign.look_at and campaign.look_at <= clock.now():
                _look_again(changes, campaign, 1)
        elif _is_done(campaign):
            _complete(changes, campaign)
        elif not queueing.may_send(campaign):
            # Meta pauses a template over complaints, so a person decides when it goes on.
            controls.stop(changes, campaign, Status.PAUSED, Wait.TEMPLATE)
        else:
            _feed(changes, campaign)
    return True


def _is_done(campaign: Campaign) -> bool:
    """The queue is read first, because a message may return from it at any moment."""
    return not campaign_returns.in_queue(campaign).exists() and not rows.first_of(
        campaign, [*DUE, State.RETURNED], 1
    )


def _complete(changes: Changes, campaign: Campaign) -> None:
    changes.set(campaign, status=Status.COMPLETED, finished_at=clock.now(), look_at=None)
    changes.set(campaign, waiting_for="", pause_cause="")


def _expire(changes: Changes, campaign: Campaign) -> None:
    """The deadline has passed. What still waits is marked as not sent, a batch at a time."""
    is_queue_empty = campaign_returns.withdraw_queued(changes, campaign)
    if ids := list(campaign.rows.filter(state=State.WAITING).values_list("id", flat=True)[: rows.BATCH]):
        CampaignRow.objects.filter(id__in=ids).update(state=State.EXPIRED)
        _look_again(changes, campaign, 0)
    elif is_queue_empty:
        controls.drop_resends(campaign)
        _complete(changes, campaign)
    else:
        _look_again(changes, campaign, 1)


def _feed(changes: Changes, campaign: Campaign) -> None:
    account, queued = campaign.account, campaign_returns.in_queue(campaign).count()
    # A paused number needs only one message to probe with.
    ahead = 1 if account.paused_at else min(MAX_AHEAD, SECONDS_AHEAD * account.throughput)
    wanted = max(0, min(BATCH, ahead - queued))
    batch = rows.first_of(campaign, DUE, wanted)
    room = daily_limit.room(changes, campaign, len(batch)) if batch else 0
    if room:
        queueing.queue(changes, campaign, batch[:room])
    if account.paused_at:
        wait = Wait.NUMBER
    elif _is_held_by_meta(campaign, only_queue_left=bool(queued) and not batch):
        wait = Wait.META
    else:
        wait = Wait.DAILY_LIMIT if room < len(batch) else Wait.THROUGHPUT
    changes.set(campaign, status=Status.RUNNING, waiting_for=wait)
    _look_again(changes, campaign, 0 if room == BATCH else LOOK_AGAIN[wait])


def _is_held_by_meta(campaign: Campaign, *, only_queue_left: bool) -> bool:
    """Meta is down, has told the number to wait, or has refused every queued message for now."""
    account = campaign.account
    if number_health.is_in_outage(account):
        return True
    if account.wait_until and account.wait_until > clock.now() + BRIEF_SLOWDOWN:
        return True
    if not only_queue_left:
        return False
    errors = set(campaign_returns.in_queue(campaign).values_list("error_code", flat=True).distinct())
    return bool(errors) and "" not in errors


def _look_again(changes: Changes, campaign: Campaign, seconds: float) -> None:
    look_at = clock.now() + timedelta(seconds=seconds)
    if campaign.deadline and not campaign.is_overdue():
        look_at = min(look_at, campaign.deadline)
    changes.set(campaign, look_at=look_at)


def _clear_away(changes: Changes, campaign: Campaign) -> None:
    """A discarded draft, or an import that never ended."""
    if ids := list(campaign.rows.values_list("id", flat=True)[: rows.BATCH]):
        CampaignRow.objects.filter(id__in=ids).delete()
        _look_again(changes, campaign, 0)
    else:
        campaign.delete()
