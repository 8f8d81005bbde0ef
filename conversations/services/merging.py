"""Joins two conversations of one person. The caller holds both locks."""

from collections.abc import Callable
from typing import Any

from conversations.db.changes import Changes
from conversations.models import Conversation, Customer, MergedConversation
from conversations.services import threads
from conversations.services.events import show_change

_LATEST = (
    *("recency", "last_position", "last_customer_position", "resolved_position", "last_customer_at"),
    *("app_replied_at", "with_ai", "human_until", "taken_at"),
)
_EARLIEST = ("created_at", "awaiting_since", "handoff_at", "opened_at")


def merge(changes: Changes, kept: Conversation, gone: Conversation) -> None:
    def pick(choose: Callable[..., Any], name: str) -> Any:
        return choose((v for v in (getattr(kept, name), getattr(gone, name)) if v is not None), default=None)

    newer = max(kept, gone, key=lambda conversation: conversation.recency)
    changes.set(
        kept,
        **{name: pick(max, name) for name in _LATEST},
        **{name: pick(min, name) for name in _EARLIEST},
        updated_at=newer.updated_at,
        resolved_at=pick(max, "resolved_at") if newer.resolved_at else None,
        unread_count=kept.unread_count + gone.unread_count,
        assignee_id=kept.assignee_id or gone.assignee_id,
    )
    if kept.awaiting_since:
        changes.set(kept, resolved_at=None)
    named = gone.customer
    if named.name_seen_at and (
        not kept.customer.name_seen_at or named.name_seen_at > kept.customer.name_seen_at
    ):
        fields = ("name", "username", "name_search", "name_seen_at")
        changes.set(kept.customer, **{name: getattr(named, name) for name in fields})
    changes.flush()

    kept.labels.add(*gone.labels.all())
    for relation in Conversation._meta.related_objects:
        if relation.one_to_many:
            rows = relation.related_model._base_manager  # type: ignore[union-attr]
            rows.filter(**{relation.field.name: gone}).update(**{relation.field.name: kept})
    Customer.objects.filter(id=gone.customer_id).delete()
    MergedConversation.objects.create(id=gone.id, conversation=kept)
    if kept.app_replied_at:
        threads.recount_awaiting(changes, kept)  # It may answer what the other half was asked
    show_change(changes, kept)
