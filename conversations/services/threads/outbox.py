"""A notification's way into the queue and out of it. The caller holds its conversation's lock."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import models

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Membership, Message, Notification
from conversations.models.notifications import NOT_AN_ANSWER, Kind, Status
from conversations.queues import Queue
from conversations.services.common import handling
from conversations.services.common.actors import Actor
from conversations.services.events.emit import show_change
from conversations.services.threads import statuses, transitions
from conversations.services.threads.messages import add_message, bring_forward, next_position, searchable
from conversations.whatsapp.content import Content
from conversations.whatsapp.errors import Failure

UNSENT_LIFETIME = timedelta(hours=24)
HELD_LIFETIME = timedelta(days=7)
PRIORITY = {kind: rank for rank, kind in enumerate(Kind.values)}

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
    covers_up_to: int = 0,
    **fields: Any,
) -> Notification:
    """Queue a message, or schedule it. `fields` are further fields of the notification."""
    now, message_id = clock.now(), clock.new_id()
    due_at = max(now, send_at) if send_at else now
    if kind == Kind.REPLY and due_at == now:
        _note_reply(changes, conversation, actor, message_id, covers_up_to)
    message = add_message(
        changes,
        conversation,
        id=message_id,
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
        covers_up_to=covers_up_to,
        created_at=now,
        due_at=due_at,
        expires_at=expires_at or due_at + UNSENT_LIFETIME,
        **fields,
    )
    changes.add(notification)
    if due_at == now:
        _join_queue(changes, notification, now)
    elif kind == Kind.REPLY:
        transitions.update_schedule(changes, conversation)
    show_change(changes, conversation)
    return notification


def _note_reply(changes: Changes, conversation: Conversation, by: Actor, reply_id: UUID, up_to: int) -> None:
    if by.user:
        transitions.staff_reply(changes, conversation, by, reply_id=reply_id, up_to=up_to)
    else:
        transitions.agent_reply(changes, conversation, reply_id=reply_id, up_to=up_to)


def _template_id(payload: dict[str, Any]) -> UUID | None:
    return UUID(payload["template_id"]) if "template_id" in payload else None


def _author(actor: Actor, kind: Kind) -> str:
    if kind == Kind.CAMPAIGN:
        return Message.Author.CAMPAIGN
    if actor.user:
        return Message.Author.HUMAN
    return Message.Author.AI if kind == Kind.REPLY else Message.Author.API


def release_scheduled(changes: Changes, notification: Notification) -> None:
    """Its time has come. Only now does a reply cover anything, or change who has the conversation."""
    conversation, message = notification.conversation, notification.message
    if notification.kind != Kind.REPLY:
        make_due(changes, notification, expires_at=notification.expires_at)
        return
    up_to = notification.covers_up_to
    if message.author == Message.Author.HUMAN:
        # Someone who has left the company since must not become the owner.
        member = Membership.objects.filter(tenant_id=conversation.tenant_id, user=message.user).first()
        by = Actor(conversation.tenant_id, user=member.user) if member else None
        transitions.staff_reply(changes, conversation, by, reply_id=notification.pk, up_to=up_to)
    elif conversation.is_taken_over and handling.handled_by(conversation, clock.now()) == "human":
        notification.refresh_from_db(fields=["status"])  # A staff reply in this batch may have cancelled it.
        set_status(changes, notification, Status.CANCELLED)
        return
    else:
        transitions.agent_reply(changes, conversation, reply_id=notification.pk, up_to=up_to)
    make_due(changes, notification, expires_at=notification.expires_at)
    transitions.update_schedule(changes, conversation)


def resend(changes: Changes, notification: Notification, by: Actor) -> None:
    """A reply answers what it answered the first time, and nothing that the customer wrote since."""
    if notification.kind == Kind.REPLY:
        if by.user and notification.api_key_id:
            changes.set(notification.message, user_id=by.user.pk)  # So that staff's hold does not cancel it.
        _note_reply(changes, notification.conversation, by, notification.pk, notification.covers_up_to)
    make_due(changes, notification)


def make_due(changes: Changes, notification: Notification, *, expires_at: datetime | None = None) -> None:
    """A scheduled, held or resent message takes its place at the end of its conversation."""
    now = clock.now()
    _move_to_end(changes, notification)
    changes.set(notification, due_at=now, expires_at=expires_at or now + UNSENT_LIFETIME, retries=0)
    changes.set(notification, failed_position=None, **statuses.error_fields(None))
    _join_queue(changes, notification, now)
    statuses.announce(changes, notification)


def _move_to_end(changes: Changes, notification: Notification) -> None:
    position = next_position(changes, notification.conversation)
    changes.set(notification.message, position=position, occurred_at=clock.whole_second(clock.now()))
    changes.set(notification, position=position)


def _join_queue(changes: Changes, notification: Notification, now: datetime) -> None:
    message, conversation = notification.message, notification.conversation
    changes.set(message, in_history=True)
    changes.set(notification, status=Status.PENDING, queued=True, not_before=now)
    if notification.kind != Kind.CAMPAIGN:
        bring_forward(changes, conversation, message)
    changes.wake(Queue.SENDING)


def set_status(
    changes: Changes, notification: Notification, status: str, failure: Failure | None = None
) -> None:
    """Every change of status, other than joining the queue, comes through here."""
    before = notification.status
    statuses.record(changes, notification, status, failure)
    if notification.kind != Kind.REPLY or status == before:
        return
    if status in NOT_AN_ANSWER:
        transitions.withdraw_reply(changes, notification)
    elif before in NOT_AN_ANSWER:
        transitions.restore_reply(changes, notification)
    if before == Status.SCHEDULED:
        transitions.update_schedule(changes, notification.conversation)


def meet_closed_window(changes: Changes, notification: Notification) -> None:
    """Its template goes instead. A later part of the same answer has none, and waits for the customer."""
    if notification.fallback:
        use_fallback(changes, notification)
    elif notification.send_when_reopened:
        _move_to_end(changes, notification)  # The held copy of the first part is there, and must go first.
        changes.set(notification, expires_at=clock.now() + HELD_LIFETIME)
        set_status(changes, notification, Status.HELD)
    else:
        set_status(changes, notification, Status.FAILED, Failure.of("window_closed"))


def use_fallback(changes: Changes, notification: Notification) -> Notification | None:
    """Put the fallback template in the reply's place. Returns the reply if it is held for later."""
    fallback, message = notification.fallback, notification.message
    held = _hold_copy(changes, notification) if notification.send_when_reopened else None
    payload = {
        **fallback["payload"],
        "original": {"message_type": message.message_type, "payload": message.payload},
    }
    search_text = f"{searchable(payload)} {message.search_text}"
    changes.set(message, message_type="template", payload=payload, search_text=search_text)
    changes.set(message, media_id=None, quoted_wamid=None)
    changes.set(
        notification, content=fallback["content"], template_id=_template_id(payload), fallback_used=True
    )
    return held


def _hold_copy(changes: Changes, replaced: Notification) -> Notification:
    now, written = clock.now(), replaced.message
    message_fields = ("direction", "message_type", "payload", "quoted_wamid", "author", "user_id", "media_id")
    message = add_message(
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
            **{name: getattr(replaced, name) for name in (*kept, "agent_id", "created_at", "covers_up_to")},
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
            transitions.restore_reply(changes, notification)
