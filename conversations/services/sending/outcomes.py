"""Applies what Meta said of an attempt, in its answer or in a receipt. The caller holds the locks."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import models

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.models import Attempt, Conversation, Notification, WhatsAppAccount
from conversations.models.notifications import PROGRESS, Kind, Status
from conversations.queues import Queue
from conversations.services.common import window
from conversations.services.contacts import consent
from conversations.services.numbers import number_health
from conversations.services.sending import campaign_returns
from conversations.services.templates.sync import request_sync
from conversations.services.threads import access, outbox, statuses
from conversations.whatsapp.errors import Action, Cause, Failure

MAX_RETRY_WAIT = 64

_attempts = Prepared(lambda: Attempt.objects.filter(id__any=Slot("ids", models.UUIDField)))


def load_attempts(ids: Collection[UUID], locked: dict[UUID, Conversation]) -> dict[UUID, Attempt]:
    """With their notifications and conversations."""
    attempts = _attempts.objects(ids=ids)
    loaded = access.load_notifications({attempt.notification_id for attempt in attempts}, locked)
    notifications = {notification.pk: notification for notification in loaded}
    for attempt in attempts:
        attempt.notification = notifications[attempt.notification_id]
    return {attempt.id: attempt for attempt in attempts}


def record_success(
    changes: Changes, account: WhatsAppAccount, attempt: Attempt, status: str, wamid: str, *, by_receipt: bool
) -> None:
    changes.set(attempt, wamid=attempt.wamid or wamid)
    number_health.note_success(changes, account, attempt, by_receipt=by_receipt)
    notification = attempt.notification
    if _advance(changes, attempt, status, None):
        if notification.call_deadline and by_receipt:
            changes.wake(Queue.SENDING)  # The next message of the conversation may go.
        outbox.set_status(changes, notification, status)


def record_unknown(changes: Changes, attempt: Attempt, failure: Failure) -> None:
    if _advance(changes, attempt, Status.UNKNOWN, failure):
        outbox.set_status(changes, attempt.notification, Status.UNKNOWN, failure)
        changes.wake(Queue.SENDING)


def record_failed_call(
    changes: Changes, account: WhatsAppAccount, attempt: Attempt, failure: Failure
) -> None:
    if attempt.status not in (Status.PENDING, Status.UNKNOWN):
        return  # A receipt came first, and knows better.
    number_health.note_failed_call(changes, account, attempt, failure)
    if failure.cause.action is Action.UNKNOWN:
        record_unknown(changes, attempt, failure)
    else:
        record_failure(changes, account, attempt, failure)


def record_failure(changes: Changes, account: WhatsAppAccount, attempt: Attempt, failure: Failure) -> None:
    """Meta surely did not deliver this attempt."""
    notification, cause, now = attempt.notification, failure.cause, clock.now()
    if not _advance(changes, attempt, Status.FAILED, failure):
        return
    if notification.status == Status.CANCELLED or (notification.queued and not notification.call_deadline):
        return  # Someone has cancelled or resent it since.

    wait: float | None = None
    if cause.action is Action.PAUSE and number_health.is_about_the_message(account, attempt):
        # It stays queued: a payment problem may stop only the paid messages, and be mended.
        wait = number_health.PAUSED_PROBE_EVERY.total_seconds()
    elif cause.action is Action.PAUSE:
        wait = 0
        if not account.resumed_at or attempt.started_at > account.resumed_at:  # Else it is mended already.
            number_health.pause(changes, account, cause.code)
    elif cause.action is Action.PACE:
        wait = 0
        number_health.slow_down(changes, account, cause.wait)
    elif cause.action is Action.RETRY and _may_retry(account, notification, cause):
        wait = min(cause.wait * cause.growth ** min(notification.retries, 10), MAX_RETRY_WAIT)
        changes.set(notification, retries=notification.retries + 1)
    elif cause.action is Action.FALL_BACK and notification.content["type"] != "template":
        changes.set(notification, window_refused_at=attempt.started_at)
        if (
            notification.fallback
            or notification.send_when_reopened
            or not window.shuts_out(notification, now)
        ):
            wait = 0  # Whether it goes, waits or is replaced is decided at sending.
    elif cause.code == "opted_out":
        consent.record_choice(changes, notification.conversation, opted_out=True, at=attempt.started_at)
    elif cause.code in ("template_mismatch", "template_not_approved"):
        request_sync(account)

    if wait is None:
        give_up(changes, notification, failure)
    elif campaign_returns.is_campaign_stopped(notification):
        campaign_returns.give_back(changes, notification, failure)
    else:
        changes.set(notification, not_before=now + timedelta(seconds=wait))
        outbox.set_status(changes, notification, Status.PENDING, failure)
    changes.wake(Queue.SENDING)


def give_up(changes: Changes, notification: Notification, failure: Failure) -> None:
    """The message fails, unless it is a campaign's and only has to wait for a better time."""
    if notification.campaign_id and (failure.stops_the_template or failure.cause.code == "expired"):
        campaign_returns.give_back(changes, notification, failure)
    else:
        outbox.set_status(changes, notification, Status.FAILED, failure)


def _may_retry(account: WhatsAppAccount, notification: Notification, cause: Cause) -> bool:
    if cause.retries is None or notification.retries < cause.retries:
        return True
    # An outage must not fail a whole campaign. A message with a reply behind it has the reply's priority.
    return notification.priority == outbox.PRIORITY[Kind.CAMPAIGN] and number_health.is_in_outage(account)


def _advance(changes: Changes, attempt: Attempt, status: str, failure: Failure | None) -> bool:
    """Move the attempt forward only. True when its notification is to follow."""
    if PROGRESS.index(status) <= PROGRESS.index(attempt.status):
        return False
    changes.set(attempt, status=status, **statuses.error_fields(failure))
    return attempt.id == attempt.notification.attempt_id
