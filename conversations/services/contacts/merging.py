"""Merges two conversations that turn out to be with one person. The caller holds both locks."""

from django.db.models import ManyToOneRel, Min

from conversations.db.changes import Changes
from conversations.models import Conversation, Customer, MergedConversation
from conversations.services.events.emit import show_change
from conversations.services.threads import transitions


def merge(changes: Changes, kept: Conversation, gone: Conversation) -> None:
    changes.flush()
    _keep_replies_to_their_thread(kept, gone)
    _keep_replies_to_their_thread(gone, kept)
    _move_related_rows(gone, kept)
    _move_related_rows(gone.customer, kept.customer)
    Customer.objects.filter(id=gone.customer_id).delete()
    MergedConversation.objects.create(id=gone.id, conversation=kept)

    named = gone.customer
    if named.name_seen_at and (
        not kept.customer.name_seen_at or named.name_seen_at > kept.customer.name_seen_at
    ):
        fields = ("name", "username", "name_search", "name_seen_at")
        changes.set(kept.customer, **{name: getattr(named, name) for name in fields})
    changes.set(kept, last_position=max(kept.last_position, gone.last_position))
    transitions.merge(changes, kept, gone)
    newer = max(kept, gone, key=lambda conversation: conversation.recency)
    changes.set(kept, recency=newer.recency, updated_at=newer.updated_at)
    changes.set(kept, created_at=min(kept.created_at, gone.created_at))
    show_change(changes, gone)  # Someone may have it open in the panel.


def _move_related_rows(gone: Conversation | Customer, kept: Conversation | Customer) -> None:
    """Moves the rows of every foreign key and many-to-many field, since deleting `gone` would cascade."""
    for relation in gone._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and not relation.one_to_one:
            model, name = relation.field.model, relation.field.name
            rows = model._base_manager.filter(**{name: gone})
            if model._meta.auto_created:  # A many-to-many link that both have is kept once.
                [other] = (
                    field.name for field in model._meta.fields if field.is_relation and field.name != name
                )
                rows = rows.exclude(
                    **{f"{other}__in": model._base_manager.filter(**{name: kept}).values(other)}
                )
            rows.update(**{name: kept})


def _keep_replies_to_their_thread(conversation: Conversation, other: Conversation) -> None:
    """A reply's author never saw the other thread, so the reply must not cover any message of it."""
    first = other.messages.exclude(direction="outbound").aggregate(first=Min("position"))["first"]
    if first is not None:
        conversation.notifications.filter(covers_up_to__gte=first).update(covers_up_to=first - 1)
