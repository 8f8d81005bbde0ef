"""Puts labels on conversations, and takes them off."""

from uuid import UUID

from conversations.db.changes import retry_races, transaction
from conversations.models import Label
from conversations.services.common.actors import Actor
from conversations.services.events.emit import show_change
from conversations.services.threads import access


@retry_races
def add_label(actor: Actor, conversation_id: UUID, name: str) -> None:
    """A name that the tenant does not have yet becomes a new label."""
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        labels = Label.objects.filter(tenant_id=actor.tenant_id)
        known = next((label for label in labels if label.name.casefold() == name.casefold()), None)
        conversation.labels.add(known or labels.create(tenant_id=actor.tenant_id, name=name))
        show_change(changes, conversation)


@retry_races
def remove_label(actor: Actor, conversation_id: UUID, label_id: UUID) -> None:
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        conversation.labels.remove(*conversation.labels.filter(id=label_id))
        show_change(changes, conversation)
