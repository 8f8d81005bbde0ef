"""One voice: who is answering a conversation, an agent or a person."""

from datetime import datetime, timedelta
from uuid import UUID

from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Conversation, Event, Notification, Tenant
from conversations.models.notifications import Kind, Status
from conversations.services import access, events, outbox, shapes, threads
from conversations.services.actors import Actor
from conversations.services.handling import handled_by
from conversations.services.refusals import Refusal


def refuse_agent_while_human(conversation: Conversation) -> None:
    if handled_by(conversation, clock.now()) == "human":
        raise Refusal(
            "handled_by_human", _("A person is handling this conversation, so agents cannot reply.")
        )


def is_void(notification: Notification) -> bool:
    """An agent's reply from before staff took the conversation must not go after it."""
    taken_at = notification.conversation.taken_at
    is_agents = notification.kind == Kind.REPLY and notification.api_key_id is not None
    return (
        is_agents
        and taken_at is not None
        and notification.due_at is not None
        and notification.due_at <= taken_at
    )


def hold_for_staff(changes: Changes, conversation: Conversation, at: datetime) -> None:
    """Staff acted at that time: keep agents out for a while, and cancel their unsent replies."""
    until = _hold_end(conversation, at)
    if until <= clock.now():
        return
    until = max(until, conversation.human_until or until)
    changes.set(conversation, human_until=until, with_ai=False, taken_at=clock.now(), resolved_at=None)
    changes.flush()
    unsent = Notification.objects.filter(
        conversation=conversation, status__in=outbox.UNSENT, kind=Kind.REPLY, api_key__isnull=False
    )
    for notification in unsent.select_related("message"):
        notification.conversation = conversation
        if outbox.can_cancel(notification):
            outbox.set_status(changes, notification, Status.CANCELLED)


def note_staff_reply(changes: Changes, conversation: Conversation, actor: Actor) -> None:
    hold_for_staff(changes, conversation, clock.now())
    changes.set(conversation, handoff_at=None, unread_count=0)
    if actor.user and conversation.assignee_id is None:
        changes.set(conversation, assignee_id=actor.user.pk)


def extend_hold(changes: Changes, conversation: Conversation) -> None:
    """For a staff action that does not itself take the conversation, such as a note."""
    now = clock.now()
    if handled_by(conversation, now) == "human":
        changes.set(conversation, human_until=_hold_end(conversation, now))


def hand_off(changes: Changes, conversation: Conversation, note: str | None) -> None:
    """An agent passes the conversation to staff. What it has queued still goes."""
    now = clock.now()
    if handled_by(conversation, now) != "human":
        changes.set(conversation, human_until=_hold_end(conversation, now))
    changes.set(conversation, with_ai=False, handoff_at=conversation.handoff_at or now, resolved_at=None)
    threads.add_internal(changes, conversation, "handoff", {"body": note or ""}, user=None)
    data = {"conversation": shapes.conversation_json(conversation, now)}
    events.emit(changes, Event.Type.CONVERSATION_HANDOFF, conversation.tenant_id, data, conversation.id)


@retry_races
def take_over(actor: Actor, conversation_id: UUID) -> Conversation:
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        hold_for_staff(changes, conversation, clock.now())
        if actor.user:
            changes.set(conversation, assignee_id=actor.user.pk)
        threads.add_internal(changes, conversation, "action", {"action": "take_over"}, user=actor.user)
    return conversation


@retry_races
def hand_back(actor: Actor, conversation_id: UUID) -> Conversation:
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        changes.set(conversation, human_until=None, assignee_id=None)
        threads.add_internal(changes, conversation, "action", {"action": "hand_back"}, user=actor.user)
    return conversation


@retry_races
def resolve(actor: Actor, conversation_id: UUID) -> Conversation:
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        if conversation.resolved_at is None:
            action = {"action": "resolve", "opened_at": clock.on_wire(conversation.opened_at)}
            action["handled_by"] = handled_by(conversation, clock.now())
            threads.add_internal(changes, conversation, "action", action, user=actor.user)
        changes.set(conversation, resolved_at=clock.now(), resolved_position=conversation.last_position)
        changes.set(conversation, awaiting_since=None, opened_at=None, unread_count=0)
        changes.set(conversation, human_until=None, with_ai=False, handoff_at=None)
    return conversation


def _hold_end(conversation: Conversation, at: datetime) -> datetime:
    minutes = Tenant.objects.values_list("human_hold_minutes", flat=True).get(id=conversation.tenant_id)
    return at + timedelta(minutes=minutes)
