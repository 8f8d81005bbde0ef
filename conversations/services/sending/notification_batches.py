"""Accepts a batch of notifications, and answers for each in its place."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired

from annotated_types import Len
from pydantic import Field, SkipValidation
from typing_extensions import TypedDict

from conversations.db.changes import Changes
from conversations.models.notifications import Kind
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import IdempotencyKey, Input
from conversations.services.common.refusals import Failure, Refusal
from conversations.services.sending import idempotency, notifications
from conversations.services.sending.addressing import NewNotification

MAX_BATCH = 1000


@dataclass(frozen=True)
class NewBatch(Input):
    # The items stay as they were sent. Each is validated apart, so that a wrong one refuses only itself.
    notifications: Annotated[
        list[SkipValidation[NewNotification]],
        Len(1, MAX_BATCH),
        Field(json_schema_extra={"x-checked-by-item": True}),
    ]
    idempotency_key: IdempotencyKey = None
    """For the batch as a whole."""


class BatchResults(TypedDict):
    results: list[notifications.Acceptance | Failure]
    duplicate: NotRequired[bool]


def notify_batch(actor: Actor, batch: NewBatch, parse_item: Callable[[Any], NewNotification]) -> BatchResults:
    requests = [notifications.or_refusal(parse_item, item) for item in batch.notifications]
    valid = [request for request in requests if not isinstance(request, Refusal)]

    def queue(changes: Changes) -> BatchResults:
        queued = iter(notifications.queue_many(changes, actor, valid, Kind.NOTIFICATION))
        results = (request if isinstance(request, Refusal) else next(queued) for request in requests)
        return {
            "results": [result.as_json() if isinstance(result, Refusal) else result for result in results]
        }

    answer = idempotency.once(actor, batch.idempotency_key, batch.notifications, queue)
    if answer.get("duplicate"):
        results: list[Any] = answer["results"]
        answer["results"] = [each if "error" in each else each | {"duplicate": True} for each in results]
    return answer
