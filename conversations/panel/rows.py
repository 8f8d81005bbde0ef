"""What each row of the inbox's list shows. Every open inbox reads this again at each change."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from django.db import models
from django.db.models import OuterRef, Subquery
from django.template.loader import render_to_string
from django.utils.translation import get_language

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Label, Message, Tenant
from conversations.panel import wording
from conversations.services.common import window
from conversations.services.inbox.filters import Inbox, inbox_status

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


class Avatar(NamedTuple):
    id: UUID
    name: str


class Row(NamedTuple):
    """All that its HTML depends on, so that equal rows are drawn once and never stale."""

    language: str
    company: str
    id: UUID
    seen: int
    query: str
    customer: Avatar
    name: str
    time: str
    words: str
    kind_icon: str
    is_outbound: bool
    match_id: UUID | None
    unread_count: int
    has_failure: bool
    inbox_status: str
    is_waiting: bool
    closes_at: str | None
    assignee: str
    labels: tuple[str, ...]

    def html(self) -> str:
        return _drawn(self)


@lru_cache(maxsize=2000)
def _drawn(row: Row) -> str:
    return render_to_string("panel/list/row.html", row._asdict())


def load_rows(tenant: Tenant, box: Inbox, ids: list[UUID], query: str) -> list[Row]:
    loaded = {conversation.id: conversation for conversation in _conversations.objects(ids=ids)}
    matches = box.matches(ids)
    messages = {message.conversation_id: message for message in _messages.objects(ids=ids)} | matches
    labels = defaultdict(list)
    for conversation_id, name in _labels.tuples(ids=ids):
        labels[conversation_id].append(name)
    language, now = get_language(), clock.now()

    def row(conversation: Conversation) -> Row:
        message, match = messages.get(conversation.id), matches.get(conversation.id)
        customer, status = conversation.customer, inbox_status(conversation, now)
        is_waiting = bool(conversation.awaiting_since or conversation.needs_person_since)
        shows_timer = window.is_open(conversation, now) and (is_waiting or box.selection.view == "closing")
        return Row(
            language=language,
            company=tenant.slug,
            id=conversation.id,
            seen=conversation.last_position,
            query=query,
            customer=Avatar(customer.id, customer.name),
            name=wording.customer_name(customer),
            time=wording.short_time(match.occurred_at if match else conversation.updated_at),
            words=wording.message_summary(message, box.selection.q) if message else "",
            kind_icon=wording.kind_icon(message.message_type) if message else "",
            is_outbound=message is not None and message.direction == "outbound",
            match_id=match.id if match else None,
            unread_count=0 if status == "ai" else conversation.unread_count,
            has_failure=conversation.id in box.failed,
            inbox_status=status,
            is_waiting=is_waiting,
            closes_at=clock.utc_timestamp(window.closes_at(conversation)) if shows_timer else None,
            assignee=str(conversation.assignee or ""),
            labels=tuple(labels[conversation.id]),
        )

    return [row(loaded[id_]) for id_ in ids if id_ in loaded]
