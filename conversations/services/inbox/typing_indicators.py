"""Shows colleagues that someone is writing a reply."""

from datetime import timedelta
from uuid import UUID

from conversations import clock
from conversations.db.changes import retry_races, transaction
from conversations.models import Conversation, Typing
from conversations.services.common.actors import Actor
from conversations.services.events.emit import show_change
from conversations.services.threads import access

TYPING_LASTS = timedelta(seconds=20)


@retry_races
def set_typing(actor: Actor, conversation_id: UUID, *, typing: bool) -> None:
    """A person writes in one conversation at a time, so the table holds a row for each at most."""
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        earlier = Typing.objects.filter(user=actor.user)
        if typing and actor.user:
            earlier.delete()
            Typing.objects.create(
                conversation=conversation, user=actor.user, until=clock.now() + TYPING_LASTS
            )
        if typing or earlier.filter(conversation=conversation).delete()[0]:
            show_change(changes, conversation)


def others_typing(actor: Actor, conversation: Conversation) -> list[Typing]:
    current = conversation.typing.filter(until__gt=clock.now())
    return list(current.exclude(user=actor.user).select_related("user"))
