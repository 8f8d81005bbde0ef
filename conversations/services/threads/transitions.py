"""Every change to a conversation's state: who waits, who answers, who owns it, and whether it is open.

Each transition writes its thread entry and its events. The caller holds the conversation's lock, and
has checked that the change is allowed. `by` is None when the product acts by itself.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Min, QuerySet

from conversations import clock
from conversations.db.changes import Changes
from conversations.models import Conversation, Event, Message, Notification, Tenant, User
from conversations.models.conversations import Reason
from conversations.models.notifications import Kind, Status
from conversations.services.common import representations
from conversations.services.common.actors import Actor
from conversations.services.common.handling import handled_by
from conversations.services.events.emit import alert_staff, emit, show_change
from conversations.services.events.representations import EventConversationJson
from conversations.services.threads import statuses, waiting
from conversations.services.threads.messages import action_entries, add_action, add_internal

# The customer


def receive(changes: Changes, conversation: Conversation, message: Message) -> None:
    """Any message of the customer's opens the window. One that needs a reply also waits and reopens."""
    at = message.occurred_at
    with _transition(changes, conversation):
        changes.set(conversation, last_customer_at=max(at, conversation.last_customer_at or at))
        if message.message_type != "reaction":
            changes.set(conversation, last_customer_position=message.position)
        if not message.needs_reply:
            if message.is_waiting:  # It fills a placeholder, which waited until we knew what it was.
                waiting.cover(changes, conversation, lambda entry: entry.id == message.id, by=None)
            return
        if not message.is_waiting:  # A placeholder that it fills was counted already.
            changes.set(conversation, unread_count=conversation.unread_count + 1)
        changes.set(conversation, resolved_at=None, opened_at=min(at, conversation.opened_at or at))
        if not waiting.answered_in_app(conversation)(message):
            waiting.begin(changes, conversation, message)


def doubt_stop_word(changes: Changes, conversation: Conversation, message: Message) -> None:
    """The customer typed a stop word that changed no consent, so a person decides what they meant."""
    with _transition(changes, conversation):
        _need_person(changes, conversation, Reason.STOP_WORD, message_id=str(message.id))


def change_consent(
    changes: Changes, conversation: Conversation, by: Actor | None, *, opted_out: bool
) -> None:
    add_action(changes, conversation, "opt_out" if opted_out else "opt_in", by=by)
    if opted_out:
        _emit(changes, conversation, Event.Type.CONTACT_OPTED_OUT)


def settle_stop_word(changes: Changes, conversation: Conversation, message_id: UUID) -> None:
    """A person took it as an opt-out, so the message needs no reply after all."""
    is_its_reason = waiting.about(message_id)
    waiting.cover(
        changes, conversation, lambda entry: entry.id == message_id or is_its_reason(entry), by=None
    )
    show_change(changes, conversation)


def mark_read(changes: Changes, conversation: Conversation) -> None:
    changes.set(conversation, unread_count=0)
    show_change(changes, conversation)


# Replies. Each covers the thread up to a position, and its own message is its thread entry.


def staff_reply(
    changes: Changes, conversation: Conversation, by: Actor | None, *, reply_id: UUID, up_to: int
) -> None:
    with _transition(changes, conversation):
        if _hold(changes, conversation, clock.now()) and by:
            add_action(changes, conversation, "take_over", by=by)
        if by and by.user and conversation.assignee_id is None:
            changes.set(conversation, assignee_id=by.user.pk)
        if conversation.last_customer_position <= up_to:
            changes.set(conversation, unread_count=0)
        waiting.cover(
            changes, conversation, waiting.answered_by(reply_id, up_to, from_staff=True), by=reply_id
        )


def agent_reply(changes: Changes, conversation: Conversation, *, reply_id: UUID, up_to: int) -> None:
    with _transition(changes, conversation):
        # What an agent scheduled before a handoff still goes, and does not take the conversation back.
        changes.set(conversation, with_ai=conversation.human_until is None)
        waiting.cover(
            changes, conversation, waiting.answered_by(reply_id, up_to, from_staff=False), by=reply_id
        )


def app_reply(changes: Changes, conversation: Conversation, message: Message) -> None:
    """Staff wrote from the WhatsApp Business app, possibly some time ago."""
    at = message.occurred_at
    with _transition(changes, conversation):
        is_current = not conversation.resolved_at or at > conversation.resolved_at
        if is_current and _hold(changes, conversation, at):
            add_action(changes, conversation, "take_over_in_app", by=None)
        if message.message_type != "reaction":
            changes.set(conversation, app_replied_at=max(at, conversation.app_replied_at or at))
            waiting.cover(changes, conversation, waiting.answered_in_app(conversation), by=None)
    show_change(changes, conversation)


def restore_reply(changes: Changes, reply: Notification) -> None:
    """A held reply goes, or a receipt shows that one which had failed did arrive."""
    from_staff = reply.message.author == Message.Author.HUMAN
    rule = waiting.answered_by(reply.pk, reply.covers_up_to, from_staff=from_staff)
    waiting.cover(changes, reply.conversation, rule, by=reply.pk)


def withdraw_reply(changes: Changes, reply: Notification) -> None:
    """It failed, was cancelled or is held, so it covers nothing. A failure needs a person."""
    conversation = reply.conversation
    with _transition(changes, conversation):
        waiting.undo_reply(changes, reply)
        if reply.status == Status.FAILED and reply.content["type"] != "reaction":
            changes.set(conversation, with_ai=False)
            _need_person(changes, conversation, Reason.REPLY_FAILED, message_id=str(reply.pk))
        if conversation.resolved_at and waiting.is_anything_waiting(conversation):
            _revoke_resolve(changes, conversation)
            add_action(changes, conversation, "reopen", by=None)


def update_schedule(changes: Changes, conversation: Conversation) -> None:
    """Call it after a reply was scheduled, or stopped being so."""
    changes.flush()
    scheduled = conversation.notifications.filter(kind=Kind.REPLY, status=Status.SCHEDULED)
    changes.set(conversation, scheduled_reply_at=scheduled.aggregate(next=Min("due_at"))["next"])


def dismiss(changes: Changes, conversation: Conversation, message_id: UUID) -> None:
    """A person has seen that this message failed, or was a stop word, and will do nothing about it."""
    conversation.notifications.filter(pk=message_id).update(failed_position=None)
    waiting.cover(changes, conversation, waiting.about(message_id), by=None)
    show_change(changes, conversation)


# Between agents and staff


def hand_off(changes: Changes, conversation: Conversation, by: Actor | None, note: str | None) -> None:
    """An agent passes the conversation to staff. What it has queued still goes."""
    with _transition(changes, conversation):
        _hold_for_handoff(changes, conversation)
        _need_person(changes, conversation, Reason.HANDOFF, by=by, body=note or "")
    _emit(changes, conversation, Event.Type.CONVERSATION_HANDOFF, note=note)


def take_over(changes: Changes, conversation: Conversation, by: Actor) -> None:
    """A person who takes over also becomes the owner."""
    with _transition(changes, conversation):
        owner_id = by.user.pk if by.user else conversation.assignee_id
        if _hold(changes, conversation, clock.now()) or owner_id != conversation.assignee_id:
            add_action(changes, conversation, "take_over", by=by)
        changes.set(conversation, assignee_id=owner_id)
    show_change(changes, conversation)


def extend_hold(changes: Changes, conversation: Conversation) -> None:
    """For a staff action that does not itself take the conversation, such as a note."""
    now = clock.now()
    if handled_by(conversation, now) == "human":
        changes.set(conversation, human_until=_hold_end(conversation, now))


def hand_back(changes: Changes, conversation: Conversation, by: Actor | None) -> None:
    """Ends the hold, the ownership and every reason to need a person. Customers' messages go on waiting."""
    with _transition(changes, conversation):
        if not (conversation.human_until or conversation.assignee_id or conversation.needs_person_since):
            return
        add_action(changes, conversation, "hand_back", by=by)
        changes.set(conversation, human_until=None, is_taken_over=False, assignee_id=None)
        waiting.cover(changes, conversation, waiting.is_reason, by=None)
    _emit(changes, conversation, Event.Type.CONVERSATION_RELEASED)


def end_expired_hold(changes: Changes, conversation: Conversation) -> None:
    if conversation.human_until and conversation.human_until <= clock.now():
        changes.set(conversation, human_until=None, is_taken_over=False)
        add_action(changes, conversation, "hold_ended", by=None)
        _emit(changes, conversation, Event.Type.CONVERSATION_RELEASED)


def note_late_agent(changes: Changes, conversation: Conversation) -> None:
    _need_person(changes, conversation, Reason.AGENT_LATE)


def assign(changes: Changes, conversation: Conversation, by: Actor | None, owner: User | None) -> None:
    if conversation.assignee_id == (owner.pk if owner else None):
        return
    with _transition(changes, conversation):
        changes.set(conversation, assignee_id=owner.pk if owner else None)
        if owner:
            add_action(changes, conversation, "assign", by=by, to=str(owner))
        else:
            add_action(changes, conversation, "unassign", by=by)


def forget_owner(resolved: QuerySet[Conversation]) -> None:
    """Writes no entries or events, as someone who leaves may own years of resolved conversations."""
    resolved.update(assignee=None)


# Open and resolved


def resolve(changes: Changes, conversation: Conversation, by: Actor | None, *, seen: int) -> None:
    """Dismisses all that waits, which the caller has made sure was seen, and the failures up to `seen`."""
    failures = conversation.notifications.filter(failed_position__lte=seen)
    failure_ids = list(failures.values_list("pk", flat=True))
    if failure_ids:
        failures.update(failed_position=None)
        show_change(changes, conversation)
    if conversation.resolved_at:
        return
    with _transition(changes, conversation):
        # The entry keeps what reopening restores, and what the reports measure.
        entry = add_action(
            changes,
            conversation,
            "resolve",
            by=by,
            opened_at=clock.utc_timestamp(conversation.opened_at),
            handled_by=handled_by(conversation, clock.now()),
            taken_over=conversation.is_taken_over,
            dismissed=[str(pk) for pk in failure_ids],
        )
        waiting.cover(changes, conversation, lambda _: True, by=entry.id)
        changes.set(conversation, resolved_at=clock.now(), opened_at=None, unread_count=0)
        changes.set(conversation, human_until=None, is_taken_over=False, with_ai=False)


def reopen(changes: Changes, conversation: Conversation, by: Actor | None) -> None:
    """Undoes the last resolve: what waited waits again, and whoever had the conversation has it again.

    That also works when a new message has reopened the conversation meanwhile.
    """
    with _transition(changes, conversation):
        was_open = conversation.resolved_at is None
        resolved = _revoke_resolve(changes, conversation)
        if resolved or not was_open:
            add_action(changes, conversation, "reopen", by=by)
        if resolved is None:
            return
        waiting.undo_action(changes, conversation, resolved)
        dismissed = conversation.notifications.filter(pk__in=resolved.payload.get("dismissed", []))
        dismissed.filter(status__in=statuses.FAILED_OR_UNKNOWN).update(failed_position=resolved.position)
        if resolved.payload.get("taken_over"):
            _hold(changes, conversation, clock.now())
        elif resolved.payload.get("handled_by") == "human":
            _hold_for_handoff(changes, conversation)
        elif resolved.payload.get("handled_by") == "ai":
            changes.set(conversation, with_ai=conversation.human_until is None)


def merge(changes: Changes, kept: Conversation, gone: Conversation) -> None:
    """`kept` has just been given the thread of `gone`."""

    def known(name: str) -> list[Any]:
        return [value for value in (getattr(kept, name), getattr(gone, name)) if value is not None]

    latest = ("last_customer_position", "last_customer_at", "app_replied_at", "human_until", "taken_at")
    was_resolved = max(kept, gone, key=lambda conversation: conversation.recency).resolved_at
    with _transition(changes, kept):
        changes.set(
            kept,
            **{name: max(known(name), default=None) for name in latest},
            **{name: min(known(name), default=None) for name in ("opened_at", "scheduled_reply_at")},
            unread_count=kept.unread_count + gone.unread_count,
            assignee_id=kept.assignee_id or gone.assignee_id,
        )
        is_held = handled_by(kept, clock.now()) == "human"
        changes.set(kept, is_taken_over=(kept.is_taken_over or gone.is_taken_over) and is_held)
        changes.set(kept, with_ai=(kept.with_ai or gone.with_ai) and not is_held)
        add_action(changes, kept, "merge", by=None)
        waiting.recount(changes, kept)
        waiting.cover(changes, kept, waiting.answered_in_app(kept), by=None)
        if was_resolved and not is_held and not waiting.is_anything_waiting(kept):
            changes.set(kept, resolved_at=was_resolved, opened_at=None)
        else:
            changes.set(kept, resolved_at=None)


# Steps that several transitions share


@contextmanager
def _transition(changes: Changes, conversation: Conversation) -> Iterator[None]:
    """Wraps a transition, and emits the events that follow from the difference that it made.

    It first ends a hold that has run out, so inside it `human_until` is set only while staff hold the chat.
    """
    end_expired_hold(changes, conversation)
    was_resolved, owner_id = bool(conversation.resolved_at), conversation.assignee_id
    was_taken_over = conversation.is_taken_over
    yield
    if conversation.resolved_at and not was_resolved:
        _emit(changes, conversation, Event.Type.CONVERSATION_RESOLVED)
    if was_resolved and not conversation.resolved_at:
        _emit(changes, conversation, Event.Type.CONVERSATION_REOPENED)
    if conversation.is_taken_over and not was_taken_over:
        _emit(changes, conversation, Event.Type.CONVERSATION_TAKEN_OVER)
    if conversation.assignee_id != owner_id:
        _emit(changes, conversation, Event.Type.CONVERSATION_ASSIGNED)


def _emit(changes: Changes, conversation: Conversation, kind: Event.Type, **more: Any) -> None:
    shown: EventConversationJson = {**representations.conversation_json(conversation, clock.now())}
    if kind == Event.Type.CONVERSATION_ASSIGNED:
        shown["assignee"] = conversation.assignee.email if conversation.assignee else None
    emit(changes, kind, conversation.tenant_id, {"conversation": shown, **more}, conversation.id)


def _need_person(
    changes: Changes, conversation: Conversation, reason: Reason, by: Actor | None = None, **payload: Any
) -> None:
    waiting.begin(changes, conversation, add_internal(changes, conversation, reason, payload, by=by))
    alert_staff(changes, conversation, reason)


def _hold(changes: Changes, conversation: Conversation, at: datetime) -> bool:
    """Staff acted at that time: keeps agents out, and cancels their unsent replies. True if that is new."""
    until, now = _hold_end(conversation, at), clock.now()
    if until <= now:
        return False
    is_new = not conversation.is_taken_over
    until = max(until, conversation.human_until or until)
    changes.set(conversation, human_until=until, is_taken_over=True, taken_at=now)
    changes.set(conversation, with_ai=False, resolved_at=None)
    changes.flush()
    unsent = conversation.notifications.filter(
        status__in=statuses.UNSENT, kind=Kind.REPLY, api_key__isnull=False, message__user=None
    )
    for reply in filter(statuses.can_cancel, unsent.select_related("message")):
        statuses.record(changes, reply, Status.CANCELLED)
        waiting.undo_reply(changes, reply)
    if conversation.scheduled_reply_at:
        update_schedule(changes, conversation)
    return is_new


def _hold_for_handoff(changes: Changes, conversation: Conversation) -> None:
    """Keeps agents out before any person has acted, and lets their unsent replies go."""
    if conversation.human_until is None:
        changes.set(conversation, human_until=_hold_end(conversation, clock.now()))
    changes.set(conversation, with_ai=False, resolved_at=None)


def _hold_end(conversation: Conversation, at: datetime) -> datetime:
    minutes = Tenant.objects.values_list("human_hold_minutes", flat=True).get(id=conversation.tenant_id)
    return at + timedelta(minutes=minutes)


def _revoke_resolve(changes: Changes, conversation: Conversation) -> Message | None:
    """Returns the entry of the last resolve, unless it is undone already. The reports then leave it out."""
    changes.set(conversation, resolved_at=None)
    changes.flush()
    entry = action_entries(conversation).filter(payload__action="resolve").order_by("position").last()
    if entry is None or entry.payload.get("undone"):
        return None
    changes.set(entry, payload={**entry.payload, "undone": True})
    if opened_at := entry.payload.get("opened_at"):
        changes.set(conversation, opened_at=datetime.fromisoformat(opened_at))
    return entry
