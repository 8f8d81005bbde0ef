"""The guarded ways to a conversation or a notification, and the locks on them.

Whatever changes a conversation, its customer, messages or notifications locks the conversation first.
Several are locked in one query, in id order, so that batches cannot deadlock.
"""

from collections.abc import Collection
from uuid import UUID

from django.db import models
from django.utils.translation import gettext as _

from conversations.db.changes import Raced
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, MergedConversation, Notification
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import NotFound


def _locking(conversations: models.QuerySet[Conversation]) -> models.QuerySet[Conversation]:
    # The customer too: after a wait, PostgreSQL reads again only the rows that it locks.
    return conversations.select_for_update(of=("self", "customer"), no_key=True)


def _one() -> models.QuerySet[Conversation]:
    return Conversation.objects.select_related("customer").filter(
        id=Slot("id", models.UUIDField), tenant_id=Slot("tenant", models.UUIDField)
    )


_read_one = Prepared(_one)
_lock_one = Prepared(lambda: _locking(_one()))
_lock_many = Prepared(
    lambda: (
        _locking(Conversation.objects.select_related("customer"))
        .filter(id__any=Slot("ids", models.UUIDField))
        .order_by("id")
    )
)
_conversations_of = Prepared(
    lambda: Notification.objects.filter(pk__any=Slot("ids", models.UUIDField)).values_list("conversation_id")
)
_notifications = Prepared(lambda: Notification.objects.filter(pk__any=Slot("ids", models.UUIDField)))


def get_conversation(actor: Actor, conversation_id: UUID, *, lock: bool = False) -> Conversation:
    query = _lock_one if lock else _read_one
    found = query.objects(id=conversation_id, tenant=actor.tenant_id)
    if not found and (merged := MergedConversation.objects.filter(id=conversation_id).first()):
        found = query.objects(id=merged.conversation_id, tenant=actor.tenant_id)
    if not found or (
        actor.only_phone_key is not None and found[0].customer.phone_key != actor.only_phone_key
    ):
        raise NotFound(_("Conversation not found."), code="conversation_not_found")
    return found[0]


def lock_conversations(ids: Collection[UUID]) -> dict[UUID, Conversation]:
    """For workers, which act for no one. A conversation that was merged away meanwhile is missing."""
    return {conversation.id: conversation for conversation in _lock_many.objects(ids=ids)}


def lock_conversations_of(notification_ids: Collection[UUID]) -> dict[UUID, Conversation]:
    return lock_conversations(set(_conversations_of.column(ids=notification_ids)))


def load_notifications(ids: Collection[UUID], locked: dict[UUID, Conversation]) -> list[Notification]:
    notifications = _notifications.objects(ids=ids)
    for notification in notifications:
        if notification.conversation_id not in locked:
            raise Raced
        notification.conversation = locked[notification.conversation_id]
    return notifications


def get_notification(actor: Actor, notification_id: UUID, *, lock: bool = False) -> Notification:
    mine = Notification.objects.filter(pk=notification_id, tenant_id=actor.tenant_id)
    found = list(mine.select_related("conversation__customer"))
    if found and lock:
        found = load_notifications([notification_id], lock_conversations_of([notification_id]))
    if not found:
        raise NotFound(_("Notification not found."), code="notification_not_found")
    return found[0]
