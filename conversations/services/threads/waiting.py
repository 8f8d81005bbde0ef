"""Which entries of a thread are waiting, and what covered each of the others. Only transitions.py uses it.

Two kinds of entry wait: a customer's message, and a reason to need a person, such as a handoff. An entry
remembers the reply or action that covered it, so that it can wait again if that one is undone.
"""

from collections.abc import Callable, Iterable
from uuid import UUID

from django.db import models
from django.db.models import Q

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Message, Notification
from conversations.models.conversations import Reason
from conversations.models.notifications import NOT_AN_ANSWER
from conversations.services.threads.messages import action_entries

Rule = Callable[[Message], bool]

_ONLY_STAFF_COVER = (Reason.HANDOFF, Reason.STOP_WORD)
_COLUMNS = ("direction", "message_type", "payload", "occurred_at", "position", "is_waiting", "covered_by")

_waiting = Prepared(
    lambda: Message.objects.filter(conversation_id=Slot("id", models.UUIDField), is_waiting=True).only(
        *_COLUMNS
    )
)


def is_anything_waiting(conversation: Conversation) -> bool:
    return bool(conversation.awaiting_since or conversation.needs_person_since)


def is_reason(entry: Message) -> bool:
    return entry.direction == Message.Direction.INTERNAL


def about(message_id: UUID) -> Rule:
    """Matches the reasons that one message gave, by failing or by being a stop word."""
    return lambda entry: is_reason(entry) and entry.payload.get("message_id") == str(message_id)


def answered_by(reply_id: UUID, up_to: int, *, from_staff: bool) -> Rule:
    """A reply that goes after all also ends the wait that its own failure began."""

    def rule(entry: Message) -> bool:
        if is_reason(entry) and entry.message_type in _ONLY_STAFF_COVER and not from_staff:
            return False
        return entry.position <= up_to or about(reply_id)(entry)

    return rule


def answered_in_app(conversation: Conversation) -> Rule:
    """Replies from the WhatsApp Business app are placed by Meta's clock, as they may arrive late."""
    replied_at = conversation.app_replied_at
    return lambda entry: replied_at is not None and entry.occurred_at <= replied_at


def begin(changes: Changes, conversation: Conversation, entry: Message) -> None:
    changes.set(entry, is_waiting=True, covered_by=None)
    _add_to_summary(changes, conversation, entry)


def cover(changes: Changes, conversation: Conversation, rule: Rule, *, by: UUID | None) -> None:
    """Ends the wait of the entries that match. With `by` None, nothing can undo it."""
    if not is_anything_waiting(conversation):
        return
    changes.flush()
    entries = _waiting.objects(id=conversation.id)
    has_customer_left = any(not is_reason(entry) and not rule(entry) for entry in entries)
    for entry in entries:
        # An agent is no longer late once no message of the customer's waits, whoever covered them.
        if is_reason(entry) and entry.message_type == Reason.AGENT_LATE and not has_customer_left:
            changes.set(entry, is_waiting=False)
        elif rule(entry):
            changes.set(entry, is_waiting=False, covered_by=by)
    _summarise(changes, conversation, [entry for entry in entries if entry.is_waiting])


def recount(changes: Changes, conversation: Conversation) -> None:
    changes.flush()
    _summarise(changes, conversation, _waiting.objects(id=conversation.id))


def undo_action(changes: Changes, conversation: Conversation, action: Message) -> None:
    _wait_again(changes, conversation, Q(covered_by=action.id))


def undo_reply(changes: Changes, reply: Notification) -> None:
    """Whoever resolved the conversation after the reply was written counted on it, so that is undone too."""
    written_at = max(clock.microseconds(reply.created_at), reply.covers_up_to)  # As a position
    resolves = action_entries(reply.conversation).filter(payload__action="resolve", position__gt=written_at)
    dismissed = Q(covered_by__in=resolves.values("id"), position__lte=written_at)
    if reply.content["type"] != "reaction":
        _wait_again(changes, reply.conversation, Q(covered_by=reply.pk) | dismissed)


def _wait_again(changes: Changes, conversation: Conversation, which: Q) -> None:
    """Except for the entries that another reply covers too."""
    changes.flush()
    entries = list(conversation.messages.filter(which).only("conversation", *_COLUMNS).order_by("position"))
    if not entries:
        return
    replies = conversation.notifications.filter(covers_up_to__gte=entries[0].position)
    others = replies.exclude(status__in=NOT_AN_ANSWER).values_list("pk", "covers_up_to", "message__author")
    rules: dict[UUID | None, Rule] = {None: answered_in_app(conversation)}
    for pk, up_to, author in others.order_by("position"):
        rules[pk] = answered_by(pk, up_to, from_staff=author == Message.Author.HUMAN)
    for entry in entries:
        if covering := [pk for pk, rule in rules.items() if rule(entry)]:
            changes.set(entry, covered_by=covering[0])
        else:
            begin(changes, conversation, entry)


def _summarise(changes: Changes, conversation: Conversation, entries: Iterable[Message]) -> None:
    changes.set(conversation, awaiting_since=None, failed_reply_position=0)
    changes.set(conversation, needs_person_since=None, needs_person_reason="")
    for entry in entries:
        _add_to_summary(changes, conversation, entry)


def _add_to_summary(changes: Changes, conversation: Conversation, entry: Message) -> None:
    at, kind = entry.occurred_at, entry.message_type
    if not is_reason(entry):
        changes.set(conversation, awaiting_since=min(at, conversation.awaiting_since or at))
        return
    changes.set(
        conversation,
        needs_person_since=min(at, conversation.needs_person_since or at),
        needs_person_reason=min(kind, conversation.needs_person_reason or kind, key=Reason.values.index),
    )
    if kind == Reason.REPLY_FAILED:
        position = max(entry.position, conversation.failed_reply_position)
        changes.set(conversation, failed_reply_position=position)
