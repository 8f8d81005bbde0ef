"""What the passing of time does to notifications. Every worker looks, once a second."""

from collections.abc import Callable
from datetime import datetime

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Notification
from conversations.models.notifications import Kind, Status
from conversations.services import access, outbox, outcomes
from conversations.whatsapp.errors import Failure

BATCH = 200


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


@retry_races
def _run(notifications: QuerySet[Notification], action: Callable[[Changes, list[Notification]], None]) -> int:
    ids = list(notifications.values_list("pk", flat=True)[:BATCH])
    if ids:
        with transaction() as changes:
            locked = access.lock_conversations_of(ids)
            still = list(
                notifications.filter(pk__in=ids, conversation_id__in=locked).select_related("message")
            )
            for notification in still:
                notification.conversation = locked[notification.conversation_id]
            action(changes, still)
    return len(ids)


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
    reply = Notification.objects.filter(
        queued=True, priority=first, conversation_id=OuterRef("conversation_id")
    )
    return Notification.objects.filter(Exists(reply), queued=True, priority__gt=first)


def _release(changes: Changes, notifications: list[Notification]) -> None:
    for notification in notifications:
        outbox.make_due(changes, notification, expires_at=notification.expires_at)


def _give_up_on(changes: Changes, notifications: list[Notification]) -> None:
    locked = {notification.conversation_id: notification.conversation for notification in notifications}
    attempt_ids = [notification.attempt_id for notification in notifications if notification.attempt_id]
    for attempt in outcomes.load_attempts(attempt_ids, locked).values():
        outcomes.record_unknown(changes, attempt, Failure.of("no_answer"))


def _expire(changes: Changes, notifications: list[Notification]) -> None:
    for notification in notifications:
        outbox.set_status(changes, notification, Status.FAILED, Failure.of("expired"))


def _hurry(changes: Changes, notifications: list[Notification]) -> None:
    """A reply keeps its place in its conversation, so what is ahead of it must not wait behind a backlog."""
    for notification in notifications:
        changes.set(notification, priority=outbox.PRIORITY[Kind.REPLY])
