"""Lists and describes notifications, for the API."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, NotRequired
from uuid import UUID

from django.db.models import Q, QuerySet
from typing_extensions import TypedDict

from conversations import clock
from conversations.models import Attempt, Notification
from conversations.models.notifications import PROGRESS, Kind, Status
from conversations.services.common import cursors
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import PageQuery, Time
from conversations.services.common.representations import (
    DeliveryStatus,
    Id,
    NotificationJson,
    Page,
    SendErrorJson,
    Timestamp,
    error_json,
    notification_json,
)
from conversations.services.common.schemas import OneOf
from conversations.services.threads import access

_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_MICROSECOND = 2**55


@dataclass(frozen=True)
class NotificationQuery(PageQuery):
    status: DeliveryStatus | None = None
    kind: Annotated[str, OneOf(Kind.values)] | None = None
    conversation_id: UUID | None = None
    since: Time | None = None
    """Created at or after this time."""
    until: Time | None = None
    """Created before this time."""


class NotificationPage(Page):
    notifications: list[NotificationJson]


def list_notifications(actor: Actor, query: NotificationQuery) -> NotificationPage:
    """The newest come first."""
    limit = query.limit
    found = _filtered(actor, query).select_related("conversation__customer")
    page = list(found.order_by("-created_at", "-pk")[: limit + 1])
    last = page[limit - 1] if len(page) > limit else None
    return {
        "notifications": [notification_json(notification) for notification in page[:limit]],
        "next_cursor": cursors.encode("n", clock.microseconds(last.created_at), last.pk.int)
        if last
        else None,
    }


def _filtered(actor: Actor, query: NotificationQuery) -> QuerySet[Notification]:
    conditions = {
        "status": query.status,
        "kind": query.kind,
        "created_at__gte": query.since,
        "created_at__lt": query.until,
    }
    if query.conversation_id:
        found = access.get_conversation(actor, query.conversation_id).notifications.all()
    else:
        found = Notification.objects.filter(tenant_id=actor.tenant_id)
    found = found.filter(**{name: value for name, value in conditions.items() if value})
    if query.status == Status.PENDING:
        found = found.filter(queued=True)  # The same rows, by the queue's index
    if query.cursor:
        microseconds, last_id = cursors.decode("n", query.cursor, _LAST_MICROSECOND, cursors.UUID_INT)
        at = _EPOCH + timedelta(microseconds=microseconds)
        found = found.filter(Q(created_at__lt=at) | Q(pk__lt=UUID(int=last_id)), created_at__lte=at)
    return found


class AttemptJson(TypedDict):
    id: Id
    status: Annotated[str, OneOf(PROGRESS)]
    started_at: Timestamp
    wamid: str | None
    error: SendErrorJson | None


class NotificationDetail(NotificationJson):
    attempts: list[AttemptJson]
    duplicate: NotRequired[bool]


def describe_notification(notification: Notification) -> NotificationDetail:
    attempts = notification.attempts.order_by("started_at", "id")
    return {**notification_json(notification), "attempts": [_attempt_json(attempt) for attempt in attempts]}


def _attempt_json(attempt: Attempt) -> AttemptJson:
    return {
        "id": str(attempt.id),
        "status": attempt.status,
        "started_at": clock.utc_timestamp(attempt.started_at),
        "wamid": attempt.wamid,
        "error": error_json(attempt),
    }
