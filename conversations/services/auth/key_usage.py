"""What an API key was last used for. Requests note it in memory, and a thread saves it for them.

It is an aid to admins, not a record: a process that is killed loses its last seconds.
"""

import logging
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import Error

from conversations import clock
from conversations.db.changes import transaction
from conversations.db.pool import release_connection
from conversations.models import ApiKey, ToolCall

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 2


@dataclass
class _Usage:
    columns: dict[str, Any] = field(default_factory=dict)
    calls: deque[tuple[str, str, datetime]] = field(
        default_factory=lambda: deque(maxlen=ToolCall.KEPT_PER_KEY)
    )


_lock = threading.Lock()
_unsaved: dict[UUID, _Usage] = defaultdict(_Usage)


def note_use(key: ApiKey) -> None:
    with _lock:
        _unsaved[key.id].columns["last_used_at"] = clock.now()


def note_tools_listed(key: ApiKey, count: int) -> None:
    with _lock:
        _unsaved[key.id].columns.update(tools_listed_at=clock.now(), tools_listed_count=count)


def note_call(key: ApiKey, tool: str, outcome: str) -> None:
    with _lock:
        now, usage = clock.now(), _unsaved[key.id]
        usage.columns["last_used_at"] = now
        usage.calls.append((tool, outcome, now))


def save() -> None:
    with _lock:
        taken = dict(_unsaved)
        _unsaved.clear()
    for key_id, usage in taken.items():
        with transaction():
            # The update locks the key, so that processes trim its log in turn. A deleted key is skipped.
            if ApiKey.objects.filter(id=key_id).update(**usage.columns) and usage.calls:
                ToolCall.objects.bulk_create(
                    ToolCall(key_id=key_id, tool=tool, outcome=outcome, called_at=at)
                    for tool, outcome, at in usage.calls
                )
                log = ToolCall.objects.filter(key_id=key_id)
                log.exclude(id__in=log.values("id")[: ToolCall.KEPT_PER_KEY]).delete()


def save_until_exit() -> None:
    """Runs in a thread of each serving process, and saves once more when the main thread ends."""
    main = threading.main_thread()
    while main.is_alive():
        main.join(SECONDS_BETWEEN_SAVES)
        try:
            save()
        except Error as error:
            logger.warning("The use of API keys was not saved (%s)", type(error).__name__)
        release_connection()
