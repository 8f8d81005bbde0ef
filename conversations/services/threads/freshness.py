"""Compares what a request says its author had seen with what the conversation holds now.

A program names the last message that it read. A page gives `seen`, the last position that it drew.
"""

from uuid import UUID

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext as _

from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Message
from conversations.models.notifications import Kind, Status
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.threads import history
from conversations.services.threads.messages import action_entries

MAX_NEW_MESSAGES_SHOWN = 20

_position_of = Prepared(
    lambda: Message.objects.filter(
        id=Slot("id", models.UUIDField), conversation_id=Slot("conversation", models.UUIDField)
    ).values_list("position")
)


def refuse_new_messages(actor: Actor, conversation: Conversation, last_message_id: UUID | None) -> None:
    if last_message_id is None:
        return
    positions = _position_of.column(id=last_message_id, conversation=conversation.id)
    if not positions:
        raise Invalid("last_message_id", _("last_message_id is not a message of this conversation."))
    if conversation.last_customer_position > positions[0] and (
        new := history.received_since(conversation, positions[0], MAX_NEW_MESSAGES_SHOWN)
    ):
        words = _("The customer has written since that message, so nothing was done.")
        shown = new if actor.api_key is None or actor.api_key.may_use("get_conversation_messages") else []
        raise Refusal(
            "new_messages", words, field="last_message_id", new_messages=shown, last_message_id=new[0]["id"]
        )


def refuse_unread_failure(conversation: Conversation, last_message_id: UUID | None) -> None:
    """A program that has not read as far as a reply cannot know that it failed."""
    if last_message_id is None or not conversation.failed_reply_position:
        return
    (read,) = _position_of.column(id=last_message_id, conversation=conversation.id)
    failed = conversation.notifications.filter(kind=Kind.REPLY, status=Status.FAILED, position__gt=read)
    if failed.filter(failed_position__isnull=False).exists():
        words = _("A reply has failed since that message, so the conversation stays open.")
        raise Refusal("reply_failed", words, field="last_message_id")


def refuse_unseen_messages(conversation: Conversation, seen: int) -> None:
    if conversation.last_customer_position > seen:
        raise Refusal("new_messages", _("The customer has just written, so the conversation stays open."))


def refuse_unseen_changes(actor: Actor, conversation: Conversation, seen: int) -> None:
    """A person's own changes do not count, since their page may be a moment behind them."""
    if conversation.last_position <= seen:
        return
    by_others = Q(message_type="action") & ~Q(user=actor.user)
    newer = conversation.messages.filter(direction=Message.Direction.INTERNAL, position__gt=seen)
    if newer.filter(by_others | Q(is_waiting=True)).exists():
        raise stale()


def stale() -> Refusal:
    return Refusal("stale", _("This conversation has just changed, so nothing was done. Look again."))


def drawn_up_to(conversation: Conversation, seen: int) -> int:
    """A page from before a merge drew only one of the two threads, so it vouches for neither."""
    if conversation.last_position <= seen:
        return conversation.last_position
    was_merged = action_entries(conversation).filter(position__gt=seen, payload__action="merge").exists()
    return 0 if was_merged else seen
