"""Writes a notification's status and its event. The caller holds its conversation's lock.

Call outbox.set_status instead, which also tells the conversation.
"""

from typing import Any

from conversations.db.changes import Changes
from conversations.models import Event, Notification
from conversations.models.notifications import Kind, Status
from conversations.services.common import representations
from conversations.services.events.emit import emit, show_change
from conversations.services.threads.messages import next_position
from conversations.whatsapp.errors import Failure

UNSENT = (Status.PENDING, Status.SCHEDULED, Status.HELD)
FAILED_OR_UNKNOWN = (Status.FAILED, Status.UNKNOWN)


def can_cancel(notification: Notification) -> bool:
    return notification.status in UNSENT and notification.call_deadline is None


def can_resend(notification: Notification) -> bool:
    return notification.status in FAILED_OR_UNKNOWN


def record(changes: Changes, notification: Notification, status: str, failure: Failure | None = None) -> None:
    before = notification.status
    changes.set(notification, status=status, queued=status == Status.PENDING, call_deadline=None)
    changes.set(notification, **error_fields(failure))
    if status == before:
        show_change(changes, notification.conversation)
        return
    if status in (Status.CANCELLED, Status.HELD) or before == Status.CANCELLED:
        changes.set(notification.message, in_history=status not in (Status.CANCELLED, Status.HELD))
    # A campaign's failures show with the campaign, not in the inbox.
    is_listed = status in FAILED_OR_UNKNOWN and notification.kind != Kind.CAMPAIGN
    position = next_position(changes, notification.conversation) if is_listed else None
    changes.set(notification, failed_position=position)
    announce(changes, notification)


def error_fields(failure: Failure | None) -> dict[str, Any]:
    return {
        "error_code": failure.cause.code if failure else "",
        "error_meta_code": failure.meta_code if failure else None,
        "error_detail": failure.detail if failure else "",
    }


def announce(changes: Changes, notification: Notification) -> None:
    data = {"notification": representations.notification_json(notification)}
    emit(changes, Event.Type.NOTIFICATION_STATUS, notification.tenant_id, data, notification.conversation_id)
