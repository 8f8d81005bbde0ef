"""A conversation's messages as programs see them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, NotRequired
from uuid import UUID

from django.db import models
from django.db.models import F, Q

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import Attempt, Conversation, Message
from conversations.services.common import cursors, representations
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import Between, PageQuery
from conversations.services.common.representations import Id, MessageJson, Page, WindowJson, about
from conversations.services.threads import access

_LAST_SECOND = 2**35
_DELIVERY = ("status", "fallback_used", "error_code", "error_meta_code", "error_detail")
_COLUMNS = ("id", "direction", "message_type", "payload", "occurred_at", "position", "author", "media_id")


def _history(conversation_id: Any, *conditions: Q) -> models.QuerySet[Message, Any]:
    return (
        Message.objects.filter(*conditions, conversation_id=conversation_id, in_history=True)
        .annotate(**{name: F(f"notification__{name}") for name in _DELIVERY})
        .order_by("-occurred_at", "-position")
        .values_list(*_COLUMNS, "quoted_wamid", *_DELIVERY, named=True)
    )


_conversation = Slot("conversation", models.UUIDField)
_at, _position = Slot("at", models.DateTimeField), Slot("position", models.BigIntegerField)
_newest = Prepared(lambda: _history(_conversation))
_older = Prepared(
    lambda: _history(
        _conversation, Q(occurred_at__lte=_at), Q(occurred_at__lt=_at) | Q(position__lt=_position)
    )
)
_received_by_wamid = Prepared(
    lambda: Message.objects.filter(wamid__any=Slot("wamids"), wamid__isnull=False).values_list(
        "conversation_id", "wamid", "id"
    )
)
_sent_by_wamid = Prepared(
    lambda: Attempt.objects.filter(wamid__any=Slot("wamids"), wamid__isnull=False).values_list(
        "notification__conversation_id", "wamid", "notification_id"
    )
)


@dataclass(frozen=True)
class MessageQuery(PageQuery):
    limit: Annotated[int, Between(1, 500)] = 100


class MessagePage(Page, WindowJson):
    messages: list[MessageJson]
    last_message_id: NotRequired[Annotated[Id, about("On the first page only. Pass it to a reply.")]]


def list_messages(actor: Actor, conversation_id: UUID, query: MessageQuery) -> MessagePage:
    limit, cursor = query.limit, query.cursor
    conversation = access.get_conversation(actor, conversation_id)
    if cursor:
        at, position = read_cursor(cursor)
        rows = _older.rows(limit + 1, conversation=conversation.id, at=at, position=position)
    else:
        rows = _newest.rows(limit + 1, conversation=conversation.id)
    last = rows[limit - 1] if len(rows) > limit else None
    page: MessagePage = {
        "messages": _as_json(conversation, rows[:limit]),
        **representations.window_json(conversation, clock.now()),
        "next_cursor": cursor_at(last) if last else None,
    }
    if rows and not cursor:
        # The last to arrive, which is not the first listed when Meta delivered a message late.
        page["last_message_id"] = str(max(rows[:limit], key=lambda row: row.position).id)
    return page


def cursor_at(message: Any) -> str:
    return cursors.encode("m", int(message.occurred_at.timestamp()), message.position)


def read_cursor(cursor: str) -> tuple[datetime, int]:
    second, position = cursors.decode("m", cursor, _LAST_SECOND, cursors.BIGINT)
    return datetime.fromtimestamp(second, UTC), position


def received_since(conversation: Conversation, position: int, limit: int) -> list[MessageJson]:
    """Last to arrive first."""
    received = _history(conversation.id, Q(position__gt=position, direction="inbound"))
    return _as_json(conversation, list(received.order_by("-position")[:limit]))


def quoted_ids(messages: Iterable[Any]) -> dict[tuple[UUID, str], UUID]:
    """Our id for each (conversation id, wamid) that these messages quote or react to."""
    wamids = {message.quoted_wamid for message in messages if message.quoted_wamid}
    if not wamids:
        return {}
    found = _received_by_wamid.tuples(wamids=wamids) + _sent_by_wamid.tuples(wamids=wamids)
    return {(conversation_id, wamid): message_id for conversation_id, wamid, message_id in found}


def _as_json(conversation: Conversation, rows: list[Any]) -> list[MessageJson]:
    quoted = quoted_ids(rows)
    return [
        representations.message_json(
            row, conversation.id, quoted.get((conversation.id, row.quoted_wamid)) if quoted else None
        )
        for row in rows
    ]
