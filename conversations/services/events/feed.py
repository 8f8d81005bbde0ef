"""A tenant's events, oldest first, for a reader that follows the cursor."""

from dataclasses import dataclass
from typing import Annotated, Any

from typing_extensions import TypedDict

from conversations.models import Event
from conversations.services.common import cursors
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import Between, PageQuery
from conversations.services.common.schemas import OneOf
from conversations.services.events.representations import EventJson, EventType, event_json


@dataclass(frozen=True)
class EventQuery(PageQuery):
    limit: Annotated[int, Between(1, 1000)] = 100
    type: EventType | None = None
    start: Annotated[str, OneOf(["oldest", "now"])] = "oldest"
    """Where to begin when there is no cursor."""


class EventPage(TypedDict):
    events: list[EventJson]
    next_cursor: str
    has_more: bool


def read_feed(actor: Actor, query: EventQuery) -> EventPage:
    limit = query.limit
    numbered = Event.objects.filter(tenant=actor.tenant_id, sequence__isnull=False).order_by("sequence")
    newest = numbered.values_list("sequence", flat=True).last() or 0
    if query.cursor:
        (after,) = cursors.decode("e", query.cursor, cursors.BIGINT)
    else:
        after = newest if query.start == "now" else 0
    rows: list[Any] = []
    if after < newest:
        types = [query.type] if query.type else Event.Type.values
        unread = numbered.filter(sequence__gt=after, sequence__lte=newest, type__in=types)
        rows = list(
            unread.values_list("id", "type", "created_at", "data", "sequence", named=True)[: limit + 1]
        )
    has_more = len(rows) > limit
    # The cursor passes what was left out too, so that no later call walks over it again.
    reached = rows[limit - 1].sequence if has_more else max(after, newest)
    return {
        "events": [event_json(row) for row in rows[:limit]],
        "next_cursor": cursors.encode("e", reached),
        "has_more": has_more,
    }
