"""Joins two conversations of one person. The caller holds both locks."""

from django.db.models import Min

from conversations.db.changes import Changes
from conversations.models import Conversation, Customer, MergedConversation
from conversations.services.events.emit import show_change
from conversations.services.threads import transitions


def merge(changes: Changes, kept: Conversation, gone: Conversation) -> None:
    changes.flush()
    _keep_replies_to_their_thread(kept, gone)
    _keep_replies_to_their_thread(gone, kept)
    kept.labels.add(*gone.labels.all())
    for relation in Conversation._meta.related_objects:
        if relation.one_to_many:
            rows = relation.related_model._base_manager  # type: ignore[union-attr]
            rows.filter(**{relation.field.name: gone}).update(**{relation.field.name: kept})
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
    show_change(changes, gone)  # A page may have it open.


def _keep_replies_to_their_thread(conversation: Conversation, other: Conversation) -> None:
    """Their authors never saw the other thread, so a reply that goes later must not cover any of it."""
    first = other.messages.exclude(direction="outbound").aggregate(first=Min("position"))["first"]
    if first is not None:
        conversation.notifications.filter(covers_up_to__gte=first).update(covers_up_to=first - 1)
