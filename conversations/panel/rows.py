"""What each row of the inbox's list shows. Every open inbox reads this again at each change."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.db import models
from django.db.models import OuterRef, Subquery

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Label, Message
from conversations.services import window
from conversations.services.inbox import Inbox, standing

_ids = Slot("ids", models.UUIDField)


def _newest_messages() -> models.QuerySet[Message]:
    thread = Message.objects.filter(conversation=OuterRef("id"), in_history=True)
    newest = Subquery(thread.order_by("-occurred_at", "-position").values("id")[:1])
    message_ids = Conversation.objects.filter(id__any=_ids).annotate(newest=newest).values("newest")
    return Message.objects.filter(id__in=message_ids)


_messages = Prepared(_newest_messages)
_conversations = Prepared(
    lambda: Conversation.objects.select_related("customer", "assignee").filter(id__any=_ids)
)
_labels = Prepared(
    lambda: (
        Label.objects.filter(conversations__id__any=_ids)
        .order_by("name")
        .values_list("conversations", "name")
    )
)


@dataclass
class Row:
    conversation: Conversation
    message: Message | None
    labels: list[str]
    is_match: bool
    has_failure: bool

    def __post_init__(self) -> None:
        now = clock.now()
        self.standing = standing(self.conversation, now)
        self.is_waiting = bool(self.conversation.awaiting_since or self.conversation.handoff_at)
        is_open = window.is_open(self.conversation, now)
        self.closes_at = clock.on_wire(window.closes_at(self.conversation)) if is_open else None


def load_rows(box: Inbox, ids: list[UUID]) -> list[Row]:
    loaded = {conversation.id: conversation for conversation in _conversations.objects(ids=ids)}
    messages = {message.conversation_id: message for message in _messages.objects(ids=ids)} | box.matches
    labels = defaultdict(list)
    for conversation_id, name in _labels.tuples(ids=ids):
        labels[conversation_id].append(name)
    return [
        Row(loaded[id_], messages.get(id_), labels[id_], id_ in box.matches, id_ in box.failed)
        for id_ in ids
        if id_ in loaded
    ]
