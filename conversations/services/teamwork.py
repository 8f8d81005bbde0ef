"""What staff do among themselves: notes, labels, and showing who is writing."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Conversation, Label, Membership, Typing, User
from conversations.models.conversations import MAX_LABEL
from conversations.services import access, events, idempotency, threads, transitions
from conversations.services.actors import Actor
from conversations.services.arguments import Arguments, missing
from conversations.services.refusals import NotFound
from conversations.services.reply_content import MAX_TEXT
from conversations.services.shapes import Json

TYPING_LASTS = timedelta(seconds=20)


def colleagues(actor: Actor) -> QuerySet[User]:
    """The tenant's people, and the operator for themselves."""
    members = Membership.objects.filter(tenant_id=actor.tenant_id).values("user_id")
    oneself = Q(id=actor.user.pk) if actor.user else Q()
    return User.objects.filter(Q(id__in=members) | oneself).order_by("name", "email")


def find_colleague(actor: Actor, user_id: int | None) -> User | None:
    """Someone who can own a conversation, or None for no one."""
    found = colleagues(actor).filter(id=user_id, is_active=True).first() if user_id else None
    if user_id and found is None:
        raise NotFound(_("That person is not on this team."), field="to")
    return found


def add_note(actor: Actor, conversation_id: UUID, arguments: Arguments) -> None:
    if (text := arguments.words("note", MAX_TEXT)) is None:
        raise missing("note")

    def add(changes: Changes) -> Json:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        transitions.extend_hold(changes, conversation)
        return {"id": str(threads.add_internal(changes, conversation, "note", {"body": text}, by=actor).id)}

    idempotency.once(actor, arguments, {"note": text}, add)


@retry_races
def add_label(actor: Actor, conversation_id: UUID, arguments: Arguments) -> None:
    """A name that the tenant does not have yet becomes a new label."""
    if (name := arguments.text("name", MAX_LABEL)) is None:
        raise missing("name")
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        labels = Label.objects.filter(tenant_id=actor.tenant_id)
        known = next((label for label in labels if label.name.casefold() == name.casefold()), None)
        conversation.labels.add(known or labels.create(tenant_id=actor.tenant_id, name=name))
        events.show_change(changes, conversation)


@retry_races
def remove_label(actor: Actor, conversation_id: UUID, arguments: Arguments) -> None:
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        conversation.labels.remove(*conversation.labels.filter(id=arguments.required_uuid("label")))
        events.show_change(changes, conversation)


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
            events.show_change(changes, conversation)


def others_typing(actor: Actor, conversation: Conversation) -> list[Typing]:
    current = conversation.typing.filter(until__gt=clock.now())
    return list(current.exclude(user=actor.user).select_related("user"))
