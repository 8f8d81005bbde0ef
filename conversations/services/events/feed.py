"""A tenant's events, oldest first, for a reader that follows the cursor."""

from django.db import models

from conversations.db.prepared import Prepared, Slot
from conversations.models import Event
from conversations.services.common import cursors, representations
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments


def _numbered() -> models.QuerySet[Event]:
    return Event.objects.filter(tenant_id=Slot("tenant", models.UUIDField), sequence__isnull=False)


_newest = Prepared(lambda: _numbered().order_by("-sequence").values_list("sequence"))
_between = Prepared(
    lambda: (
        _numbered()
        .filter(sequence__gt=Slot("after", models.BigIntegerField), type__any=Slot("types"))
        .filter(sequence__lte=Slot("newest", models.BigIntegerField))
        .order_by("sequence")
        .values_list("id", "type", "created_at", "data", "sequence")
    )
)


def read_feed(actor: Actor, arguments: Arguments) -> representations.Json:
    limit = arguments.limit(default=100, highest=1000)
    kind = arguments.choice("type", Event.Type.values)
    start = arguments.choice("start", ("oldest", "now"))
    newest = next(iter(_newest.column(1, tenant=actor.tenant_id)), 0)
    if cursor := arguments.text("cursor", 200):
        (after,) = cursors.decode("e", cursor, cursors.BIGINT)
    else:
        after = newest if start == "now" else 0
    rows = []
    if after < newest:
        types = [kind] if kind else Event.Type.values
        rows = _between.rows(limit + 1, tenant=actor.tenant_id, after=after, newest=newest, types=types)
    has_more = len(rows) > limit
    # The cursor passes what was left out too, so that no later call walks over it again.
    reached = rows[limit - 1].sequence if has_more else max(after, newest)
    return {
        "events": [representations.event_json(row) for row in rows[:limit]],
        "next_cursor": cursors.encode("e", reached),
        "has_more": has_more,
    }
