"""What a person or a program asks of one conversation: each locks it, checks, and makes one transition.

The panel gives `seen`, the last position that its page had drawn, and a stale page is refused.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Conversation
from conversations.services.common.actors import Actor
from conversations.services.contacts import consent
from conversations.services.inbox import colleagues
from conversations.services.threads import access, freshness, transitions


@contextmanager
def _acting_on(
    actor: Actor, conversation_id: UUID, seen: int | None
) -> Iterator[tuple[Changes, Conversation]]:
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        if seen is not None:
            freshness.refuse_unseen_changes(actor, conversation, seen)
        yield changes, conversation


@retry_races
def take_over(actor: Actor, conversation_id: UUID, *, seen: int | None = None) -> Conversation:
    with _acting_on(actor, conversation_id, seen) as (changes, conversation):
        transitions.take_over(changes, conversation, actor)
    return conversation


@retry_races
def hand_back(actor: Actor, conversation_id: UUID, *, seen: int | None = None) -> Conversation:
    with _acting_on(actor, conversation_id, seen) as (changes, conversation):
        transitions.hand_back(changes, conversation, actor)
    return conversation


@retry_races
def resolve(
    actor: Actor, conversation_id: UUID, *, seen: int | None = None, last_message_id: UUID | None = None
) -> Conversation:
    with _acting_on(actor, conversation_id, seen) as (changes, conversation):
        seen = conversation.last_position if seen is None else seen
        freshness.refuse_unseen_messages(conversation, seen)
        freshness.refuse_new_messages(actor, conversation, last_message_id)
        freshness.refuse_unread_failure(conversation, last_message_id)
        transitions.resolve(changes, conversation, actor, seen=seen)
    return conversation


@retry_races
def reopen(actor: Actor, conversation_id: UUID, *, seen: int | None = None) -> Conversation:
    with _acting_on(actor, conversation_id, seen) as (changes, conversation):
        # A page offers this only for a conversation that it drew as resolved.
        if conversation.resolved_at or seen is not None:
            transitions.reopen(changes, conversation, actor)
    return conversation


@retry_races
def assign(
    actor: Actor, conversation_id: UUID, user_id: int | None, *, seen: int | None = None
) -> Conversation:
    """To a colleague, or to no one."""
    owner = colleagues.find_colleague(actor, user_id)
    with _acting_on(actor, conversation_id, seen) as (changes, conversation):
        transitions.assign(changes, conversation, actor, owner)
    return conversation


@retry_races
def set_opt_out(
    actor: Actor,
    conversation_id: UUID,
    *,
    opted_out: bool,
    seen: int | None = None,
    stop_word_id: UUID | None = None,
) -> Conversation:
    """`stop_word_id` names the customer's message that asked for it."""
    with _acting_on(actor, conversation_id, seen) as (changes, conversation):
        consent.record_choice(changes, conversation, opted_out=opted_out, at=clock.now(), by=actor)
        if stop_word_id:
            transitions.settle_stop_word(changes, conversation, stop_word_id)
    return conversation


@retry_races
def dismiss(
    actor: Actor, conversation_id: UUID, message_id: UUID, *, seen: int | None = None
) -> Conversation:
    with _acting_on(actor, conversation_id, seen) as (changes, conversation):
        transitions.dismiss(changes, conversation, message_id)
    return conversation
