"""Claims due deliveries and records their outcomes. An endpoint's row is the lock for its deliveries."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import orjson
from django.db import models
from django.db.models.functions import Coalesce

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.db.prepared import Prepared, Slot
from conversations.encryption import UnreadableSecret
from conversations.event_delivery.calls import TIMEOUT, Outcome, Post
from conversations.models import EventDelivery, EventEndpoint
from conversations.queues import Queue
from conversations.services.events import representations

Status = EventDelivery.Status

LEASE = timedelta(seconds=TIMEOUT + 10)  # A dead worker's post is repeated after this long.
LONGEST_RETRY_WAIT = 1800
DOWN_AFTER = 10  # After this many unanswered posts in a row, an endpoint gets one post at a time.
LONGEST_PROBE_WAIT = 30
BETWEEN_ALERTS = timedelta(days=1)

_now = Slot("now", models.DateTimeField)


def _due(endpoint: Any, is_urgent: Any) -> models.QuerySet[EventDelivery]:
    own = EventDelivery.objects.filter(endpoint_id=endpoint, is_urgent=is_urgent)
    return own.filter(due_at__isnull=False, due_at__lte=_now).order_by("due_at")


def _first_due(is_urgent: bool) -> models.Subquery:
    """With EXISTS, PostgreSQL might scan the whole backlog of an endpoint that is down."""
    return models.Subquery(_due(models.OuterRef("id"), models.Value(is_urgent)).values("due_at")[:1])


_with_work = Prepared(
    lambda: (
        EventEndpoint.objects.filter(models.Q(wait_until=None) | models.Q(wait_until__lte=_now))
        .alias(first_due=Coalesce(_first_due(True), _first_due(False)))
        .filter(first_due__isnull=False)
        .values_list("id")
    )
)
_lock = Prepared(lambda: EventEndpoint.objects.select_for_update().filter(id=Slot("id", models.UUIDField)))
_oldest_due = Prepared(
    lambda: _due(Slot("id", models.UUIDField), Slot("is_urgent", models.BooleanField)).select_related("event")
)
_by_id = Prepared(lambda: EventDelivery.objects.filter(id__any=Slot("ids", models.UUIDField)))


def endpoints_with_work() -> list[UUID]:
    return _with_work.column(now=clock.now())


def record_and_claim(endpoint_id: UUID, outcomes: dict[UUID, Outcome], room: int) -> list[Post]:
    """Records `outcomes`, keyed by delivery id in order of arrival, and claims up to `room` posts."""
    with transaction() as changes:
        for endpoint in _lock.objects(id=endpoint_id):  # There is none if it has been removed.
            now = clock.now()
            _record(changes, endpoint, outcomes, now)
            return _claim(changes, endpoint, room, now)
    return []


def _record(changes: Changes, endpoint: EventEndpoint, outcomes: dict[UUID, Outcome], now: datetime) -> None:
    was_down = endpoint.unanswered_posts >= DOWN_AFTER
    for outcome in outcomes.values():
        _note_health(changes, endpoint, outcome, now)
    if was_down and endpoint.unanswered_posts < DOWN_AFTER:
        endpoint.deliveries.filter(due_at__gt=now + LEASE).update(due_at=now)
    for delivery in _by_id.objects(ids=outcomes):
        if not (error := outcomes[delivery.id].error):
            changes.set(delivery, status=Status.DELIVERED, due_at=None, last_error="")
        elif delivery.status == Status.PENDING:
            wait = timedelta(seconds=min(2 ** min(delivery.attempt_count, 20), LONGEST_RETRY_WAIT))
            changes.set(delivery, due_at=now + wait, last_error=error)
    changes.flush()


def _note_health(changes: Changes, endpoint: EventEndpoint, outcome: Outcome, now: datetime) -> None:
    unanswered = endpoint.unanswered_posts + 1 if outcome.is_down else 0
    wait = timedelta(seconds=min(unanswered / DOWN_AFTER, LONGEST_PROBE_WAIT))
    changes.set(
        endpoint,
        unanswered_posts=unanswered,
        wait_until=now + wait if unanswered >= DOWN_AFTER else None,
        failing_since=(endpoint.failing_since or now) if outcome.error else None,
        last_error=outcome.error,
    )


def _claim(changes: Changes, endpoint: EventEndpoint, room: int, now: datetime) -> list[Post]:
    if not room or (endpoint.wait_until and endpoint.wait_until > now):
        return []
    try:
        secret = endpoint.secret
    except UnreadableSecret as error:
        _note_health(changes, endpoint, Outcome(str(error), is_down=True), now)
        return []
    is_down, posts = endpoint.unanswered_posts >= DOWN_AFTER, []
    due = _oldest_due.objects(room, id=endpoint.id, is_urgent=True, now=now)
    due += _oldest_due.objects(room - len(due), id=endpoint.id, is_urgent=False, now=now)
    for delivery in due:
        if delivery.expires_at <= now:
            changes.set(delivery, status=Status.FAILED, due_at=None)
            changes.set(delivery, last_error=delivery.last_error or endpoint.last_error)
            changes.wake(Queue.EVENT_DELIVERY)
            _schedule_alert(changes, endpoint, now)
            continue
        changes.set(
            delivery, due_at=now + LEASE, last_attempt_at=now, attempt_count=delivery.attempt_count + 1
        )
        body = orjson.dumps(representations.event_json(delivery.event))
        posts.append(Post(delivery.id, endpoint.id, delivery.event_id, endpoint.url, secret, body))
        if is_down:
            changes.set(endpoint, wait_until=now + LEASE)
            break
    return posts


def _schedule_alert(changes: Changes, endpoint: EventEndpoint, now: datetime) -> None:
    if not endpoint.alert_due_at:
        earliest = endpoint.alerted_at + BETWEEN_ALERTS if endpoint.alerted_at else now
        changes.set(endpoint, alert_due_at=max(now, earliest))
