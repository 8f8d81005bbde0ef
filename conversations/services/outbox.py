"""A notification's way into the queue and out of it. The caller holds its conversation's lock."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import models

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Event, Message, Notification
from conversations.models.notifications import Kind, Status
from conversations.services import events, shapes, threads
from conversations.services.actors import Actor
from conversations.wakeups import Lane
from conversations.whatsapp.content import Content
from conversations.whatsapp.errors import Failure

UNSENT_LIFETIME = timedelta(hours=24)
HELD_LIFETIME = timedelta(days=7)
PRIORITY = {kind: rank for rank, kind in enumerate(Kind.values)}
UNSENT = (Status.PENDING, Status.SCHEDULED, Status.HELD)

_held = Prepared(
    lambda: (
        Notification.objects.filter(conversation__any=Slot("ids", models.UUIDField), status=Status.HELD)
        .select_related("message")
        .order_by("position")
    )
)


def create(
    changes: Changes,
    conversation: Conversation,
    content: Content,
    actor: Actor,
    kind: Kind,
    *,
    send_at: datetime | None = None,
    expires_at: datetime | None = None,
    media_file_id: UUID | None = None,
    **fields: Any,
) -> Notification:
    """Queue a message, or schedule it. `fields` are further fields of the notification."""
    now = clock.now()
    message = threads.add_message(
        changes,
        conversation,
        at=now,
        direction=Message.Direction.OUTBOUND,
        message_type=content.message_type,
        payload=content.payload,
        quoted_wamid=(content.wire.get("context") or content.wire.get("reaction") or {}).get("message_id"),
        in_history=False,
        author=_author(actor, kind),
        user_id=actor.user.pk if actor.user else None,
        media_id=media_file_id,
    )
    due_at = max(now, send_at) if send_at else now
    notification = Notification(
        message=message,
        conversation=conversation,
        tenant_id=conversation.tenant_id,
        account_id=conversation.account_id,
        kind=kind,
        priority=PRIORITY[kind],
        status=Status.SCHEDULED,
        api_key_id=actor.api_key.id if actor.api_key else None,
        call_sid=actor.call_sid,
        agent_id=actor.agent_id,
        content=content.wire,
        template_id=_template_id(content.payload),
        position=message.position,
        created_at=now,
        due_at=due_at,
        expires_at=expires_at or due_at + UNSENT_LIFETIME,
        **fields,
    )
    changes.add(notification)
    if due_at == now:
        _join_queue(changes, notification, now)
    events.show_change(changes, conversation)
    return notification


def _template_id(payload: dict[str, Any]) -> UUID | None:
    return UUID(payload["template_id"]) if "template_id" in payload else None


def _author(actor: Actor, kind: Kind) -> str:
    if kind == Kind.CAMPAIGN:
        return Message.Author.CAMPAIGN
    if actor.user:
        return Message.Author.HUMAN
    return Message.Author.AI if kind == Kind.REPLY else Message.Author.API


def make_due(changes: Changes, notification: Notification, *, expires_at: datetime | None = None) -> None:
    """A scheduled, held or resent message takes its place at the end of its conversation."""
    now = clock.now()
    position = threads.next_position(changes, notification.conversation)
    changes.set(notification.message, position=position, occurred_at=clock.whole_second(now))
    changes.set(notification, due_at=now, expires_at=expires_at or now + UNSENT_LIFETIME, retries=0)
    changes.set(notification, **error_fields(None))
    _join_queue(changes, notification, now)
    _announce(changes, notification)


def _join_queue(changes: Changes, notification: Notification, now: datetime) -> None:
    message, conversation = notification.message, notification.conversation
    changes.set(message, in_history=True)
    changes.set(notification, status=Status.PENDING, queued=True, position=message.position, not_before=now)
    if notification.kind != Kind.CAMPAIGN:
        threads.bring_forward(changes, conversation, message)
    if notification.kind == Kind.REPLY:
        changes.set(conversation, awaiting_since=None)
    changes.wake(Lane.SENDING)


def set_status(
    changes: Changes, notification: Notification, status: str, failure: Failure | None = None
) -> None:
    """Every change of status after a notification became due comes through here."""
    before = notification.status
    changes.set(notification, status=status, queued=status == Status.PENDING, call_deadline=None)
    changes.set(notification, **error_fields(failure))
    if status == before:
        events.show_change(changes, notification.conversation)
        return
    if Status.CANCELLED in (before, status):
        changes.set(notification.message, in_history=status != Status.CANCELLED)
    if notification.kind == Kind.REPLY and (before in threads.NOT_AN_ANSWER) != (
        status in threads.NOT_AN_ANSWER
    ):
        threads.recount_awaiting(changes, notification.conversation)
    _announce(changes, notification)


def error_fields(failure: Failure | None) -> dict[str, Any]:
    return {
        "error_code": failure.cause.code if failure else "",
        "error_meta_code": failure.meta_code if failure else None,
        "error_detail": failure.detail if failure else "",
    }


def can_cancel(notification: Notification) -> bool:
    return notification.status in UNSENT and notification.call_deadline is None


def use_fallback(changes: Changes, notification: Notification) -> Notification | None:
    """Put the fallback template in the reply's place. Returns the reply if it is held for later."""
    fallback, message = notification.fallback, notification.message
    held = _hold_copy(changes, notification) if notification.send_when_reopened else None
    payload = {
        **fallback["payload"],
        "original": {"message_type": message.message_type, "payload": message.payload},
    }
    search_text = f"{threads.searchable(payload)} {message.search_text}"
    changes.set(message, message_type="template", payload=payload, search_text=search_text)
    changes.set(message, media_id=None, quoted_wamid=None)
    changes.set(
        notification, content=fallback["content"], template_id=_template_id(payload), fallback_used=True
    )
    return held


def _hold_copy(changes: Changes, replaced: Notification) -> Notification:
    now, written = clock.now(), replaced.message
    message_fields = ("direction", "message_type", "payload", "quoted_wamid", "author", "user_id", "media_id")
    message = threads.add_message(
        changes,
        replaced.conversation,
        at=now,
        in_history=False,
        **{f: getattr(written, f) for f in message_fields},
    )
    kept = (
        "conversation",
        "tenant_id",
        "account_id",
        "kind",
        "priority",
        "content",
        "api_key_id",
        "call_sid",
    )
    return changes.add(
        Notification(
            **{name: getattr(replaced, name) for name in (*kept, "agent_id", "created_at")},
            message=message,
            status=Status.HELD,
            position=message.position,
            expires_at=now + HELD_LIFETIME,
        )
    )


def release_held(changes: Changes, conversations: Iterable[Conversation]) -> None:
    """These customers have written, so what waited for them goes."""
    by_id, now = {conversation.id: conversation for conversation in conversations}, clock.now()
    for notification in _held.objects(ids=by_id):
        if notification.expires_at > now:
            notification.conversation = by_id[notification.conversation_id]
            make_due(changes, notification)


def _announce(changes: Changes, notification: Notification) -> None:
    data = {"notification": shapes.notification_json(notification)}
    events.emit(
        changes, Event.Type.NOTIFICATION_STATUS, notification.tenant_id, data, notification.conversation_id
    )
