"""Reads a batch of notifications, and answers for each in its place."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from conversations.db.changes import Changes
from conversations.models.notifications import Kind
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.common.representations import Json
from conversations.services.sending import idempotency, notifications

MAX_BATCH = 1000


def notify_batch(actor: Actor, arguments: Arguments, check_item: Callable[[Json], None]) -> Json:
    """`check_item` may refuse an item before it is read."""
    items = arguments.raw("notifications")
    if not isinstance(items, list) or not 1 <= len(items) <= MAX_BATCH:
        raise Invalid("notifications", _("notifications must be a list of 1 to %d objects.") % MAX_BATCH)
    requests = [_read(item, check_item) for item in items]
    valid = [request for request in requests if not isinstance(request, Refusal)]

    def queue(changes: Changes) -> Json:
        queued = iter(notifications.queue_many(changes, actor, valid, Kind.NOTIFICATION))
        results = (request if isinstance(request, Refusal) else next(queued) for request in requests)
        return {"results": [{"error": r.as_json()} if isinstance(r, Refusal) else r for r in results]}

    answer = idempotency.once(actor, arguments, items, queue)
    if answer.get("duplicate"):
        answer["results"] = [r if "error" in r else {**r, "duplicate": True} for r in answer["results"]]
    return answer


def _read(item: Any, check_item: Callable[[Json], None]) -> notifications.Request | Refusal:
    if not isinstance(item, dict):
        return Invalid("notifications", _("Each notification must be an object."))
    try:
        check_item(item)
        return notifications.read_request(Arguments(item))
    except Refusal as refusal:
        return refusal
