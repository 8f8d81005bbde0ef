"""A request that comes again with the same key gets its first answer again."""

import hashlib
from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Any, TypeVar
from uuid import UUID

import orjson
from django.db import models
from django.utils.translation import gettext as _

from conversations.db.changes import Changes, retry_races, transaction
from conversations.db.prepared import Prepared, Slot
from conversations.models import IdempotencyKey
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Refusal
from conversations.services.common.representations import Json

Answer = TypeVar("Answer", bound=Json)

KEPT_FOR = timedelta(days=8)

_by_key = Prepared(
    lambda: IdempotencyKey.objects.filter(key__any=Slot("keys"), tenant_id=Slot("tenant", models.UUIDField))
)


class FirstAnswers:
    """Of two requests that race, the unique key fails one, which `retry_races` runs again."""

    def __init__(self, tenant_id: UUID, keys: Collection[str | None]) -> None:
        self._tenant_id = tenant_id
        wanted = set(filter(None, keys))
        self._rows = {row.key: row for row in _by_key.objects(keys=wanted, tenant=tenant_id)}

    def recall(self, key: str | None, request: Any) -> Any:
        """Returns the first answer to this request, or None if the key is new."""
        row = self._rows.get(key) if key else None
        if row is None:
            return None
        if row.fingerprint != _fingerprint(request):
            words = _("This idempotency key was already used with other content. Use a new key.")
            raise Refusal("idempotency_conflict", words, field="idempotency_key")
        return {**row.answer, "duplicate": True}

    def remember(self, changes: Changes, key: str | None, request: Any, answer: Json) -> None:
        if key:
            row = IdempotencyKey(
                tenant_id=self._tenant_id, key=key, fingerprint=_fingerprint(request), answer=answer
            )
            self._rows[key] = changes.add(row)


@retry_races
def once(actor: Actor, key: str | None, request: Any, action: Callable[[Changes], Answer]) -> Answer:
    """Runs the action in a transaction, unless the key already has its answer."""
    try:
        with transaction() as changes:
            answers = FirstAnswers(actor.tenant_id, [key])
            if first := answers.recall(key, request):
                return first
            answer = action(changes)
            answers.remember(changes, key, request, answer)
        return answer
    except Refusal:
        # The first request may have committed, and changed what rules see, while we waited for its lock.
        if first := FirstAnswers(actor.tenant_id, [key]).recall(key, request):
            return first
        raise


def used_keys(tenant_id: UUID, keys: Collection[str]) -> list[str]:
    return [row.key for row in _by_key.objects(keys=keys, tenant=tenant_id)]


def _fingerprint(request: Any) -> str:
    return hashlib.sha256(orjson.dumps(request, option=orjson.OPT_SORT_KEYS)).hexdigest()
