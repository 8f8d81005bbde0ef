"""Lists and describes notifications, for the API."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Q, QuerySet

from conversations import clock
from conversations.models import Notification
from conversations.models.notifications import Kind, Status
from conversations.services.common import cursors, representations
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments
from conversations.services.threads import access

_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_MICROSECOND = 2**55


def list_notifications(actor: Actor, arguments: Arguments) -> representations.Json:
    """Newest first."""
    limit = arguments.limit(default=25, highest=100)
    found = _filtered(actor, arguments).select_related("conversation__customer")
    page = list(found.order_by("-created_at", "-pk")[: limit + 1])
    last = page[limit - 1] if len(page) > limit else None
    return {
        "notifications": [representations.notification_json(notification) for notification in page[:limit]],
        "next_cursor": last and cursors.encode("n", clock.microseconds(last.created_at), last.pk.int),
    }


def _filtered(actor: Actor, arguments: Arguments) -> QuerySet[Notification]:
    conditions = {
        "status": arguments.choice("status", Status.values),
        "kind": arguments.choice("kind", Kind.values),
        "created_at__gte": arguments.time("since"),
        "created_at__lt": arguments.time("until"),
    }
    if conversation_id := arguments.uuid("conversation_id"):
        found = access.get_conversation(actor, conversation_id).notifications.all()
    else:
        found = Notification.objects.filter(tenant_id=actor.tenant_id)
    found = found.filter(**{name: value for name, value in conditions.items() if value})
    if conditions["status"] == Status.PENDING:
        found = found.filter(queued=True)  # The same rows, by the queue's index
    if cursor := arguments.text("cursor", 200):
        microseconds, last_id = cursors.decode("n", cursor, _LAST_MICROSECOND, cursors.UUID_INT)
        at = _EPOCH + timedelta(microseconds=microseconds)
        found = found.filter(Q(created_at__lt=at) | Q(pk__lt=UUID(int=last_id)), created_at__lte=at)
    return found


def describe_notification(notification: Notification) -> representations.Json:
    attempts = notification.attempts.order_by("started_at", "id")
    return {
        **representations.notification_json(notification),
        "attempts": [representations.attempt_json(attempt) for attempt in attempts],
    }
