"""A tenant's events, oldest first, for a reader that follows the cursor."""

from typing import Any

from conversations.models import Event
from conversations.services.common import cursors, representations
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments


def read_feed(actor: Actor, arguments: Arguments) -> representations.Json:
    limit = arguments.limit(default=100, highest=1000)
    kind = arguments.choice("type", Event.Type.values)
    start = arguments.choice("start", ("oldest", "now"))
    numbered = Event.objects.filter(tenant=actor.tenant_id, sequence__isnull=False).order_by("sequence")
    newest = numbered.values_list("sequence", flat=True).last() or 0
    if cursor := arguments.text("cursor", 200):
        (after,) = cursors.decode("e", cursor, cursors.BIGINT)
    else:
        after = newest if start == "now" else 0
    rows: list[Any] = []
    if after < newest:
        types = [kind] if kind else Event.Type.values
        unread = numbered.filter(sequence__gt=after, sequence__lte=newest, type__in=types)
        rows = list(
            unread.values_list("id", "type", "created_at", "data", "sequence", named=True)[: limit + 1]
        )
    has_more = len(rows) > limit
    # The cursor passes what was left out too, so that no later call walks over it again.
    reached = rows[limit - 1].sequence if has_more else max(after, newest)
    return {
        "events": [representations.event_json(row) for row in rows[:limit]],
        "next_cursor": cursors.encode("e", reached),
        "has_more": has_more,
    }
