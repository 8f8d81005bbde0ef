"""What the passing of time does to notifications. Every worker looks, once a second."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial
from uuid import UUID

from django.db.models import F, Q, QuerySet

from conversations import clock
from conversations.db.changes import Changes, apply_or_bisect, retry_races, transaction
from conversations.models import Notification
from conversations.models.notifications import Kind, Status
from conversations.outbound.queue import SET_ASIDE_FOR, pending_beside
from conversations.services.sending import outcomes
from conversations.services.threads import access, outbox
from conversations.whatsapp.errors import Failure

logger = logging.getLogger(__name__)

BATCH = 200

Action = Callable[[Changes, list[Notification]], None]

_set_aside: dict[tuple[Action, UUID], datetime] = {}  # Until when


def meet_deadlines() -> bool:
    """True when there may be more."""
    now = clock.now()
    jobs = (
        (
            Notification.objects.filter(status=Status.SCHEDULED, due_at__lte=now).order_by(
                "due_at", "position"
            ),
            _release,
        ),
        (_abandoned(now), _give_up_on),
        (Notification.objects.filter(queued=True, call_deadline=None, expires_at__lte=now), _expire),
        (Notification.objects.filter(status=Status.HELD, expires_at__lte=now), _expire),
        (_in_the_way_of_replies(), _hurry),
    )
    return BATCH in [_run(notifications, action) for notifications, action in jobs]


def _run(notifications: QuerySet[Notification], action: Action) -> int:
    now = clock.now()
    for key in [key for key, until in _set_aside.items() if until <= now]:
        del _set_aside[key]
    skipped = [pk for failed, pk in _set_aside if failed is action]
    ids = list(notifications.exclude(pk__in=skipped).values_list("pk", flat=True)[:BATCH])

    def set_aside(pk: UUID, error: Exception) -> None:
        logger.error("Notification %s missed a deadline, and will be tried again", pk, exc_info=error)
        _set_aside[action, pk] = clock.now() + SET_ASIDE_FOR

    apply_or_bisect(ids, partial(_apply, notifications, action), set_aside)
    return len(ids)


@retry_races
def _apply(notifications: QuerySet[Notification], action: Action, ids: list[UUID]) -> None:
    with transaction() as changes:
        locked = access.lock_conversations_of(ids)
        still = list(notifications.filter(pk__in=ids, conversation_id__in=locked).select_related("message"))
        for notification in still:
            notification.conversation = locked[notification.conversation_id]
        action(changes, still)


def _abandoned(now: datetime) -> QuerySet[Notification]:
    """Calls past their deadline, or whose dispatcher has lost its lease."""
    return Notification.objects.filter(
        Q(call_deadline__lte=now)
        | Q(account__lease__expires_at__lte=now)
        | Q(account__lease__taken_at__gt=F("not_before")),
        queued=True,
        call_deadline__isnull=False,
    )


def _in_the_way_of_replies() -> QuerySet[Notification]:
    first = outbox.PRIORITY[Kind.REPLY]
    with_reply = Notification.objects.alias(reply=pending_beside(Q(priority=first)))
    return with_reply.filter(reply__isnull=False, queued=True, priority__gt=first)


def _release(changes: Changes, notifications: list[Notification]) -> None:
    for notification in notifications:
        outbox.release_scheduled(changes, notification)


def _give_up_on(changes: Changes, notifications: list[Notification]) -> None:
    locked = {notification.conversation_id: notification.conversation for notification in notifications}
    attempt_ids = [notification.attempt_id for notification in notifications if notification.attempt_id]
    for attempt in outcomes.load_attempts(attempt_ids, locked).values():
        outcomes.record_unknown(changes, attempt, Failure.of("no_answer"))


def _expire(changes: Changes, notifications: list[Notification]) -> None:
    for notification in notifications:
        outcomes.give_up(changes, notification, Failure.of("expired"))


def _hurry(changes: Changes, notifications: list[Notification]) -> None:
    """A reply keeps its place in its conversation, so what is ahead of it must not wait behind a backlog."""
    for notification in notifications:
        changes.set(notification, priority=outbox.PRIORITY[Kind.REPLY])
