"""The current time, and the ids and positions that are made from it."""

import os
import threading
import time
from datetime import UTC, datetime
from typing import overload
from uuid import UUID

_lock = threading.Lock()
_last_tick = 0


def now() -> datetime:
    return datetime.now(UTC)


def whole_second(moment: datetime) -> datetime:
    return moment.replace(microsecond=0)


def microseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)


def tick() -> int:
    """Returns microseconds since 1970. Within a process, each value is higher than the last."""
    global _last_tick
    current = time.time_ns() // 1000
    with _lock:
        # The exception is a clock that is set back by more than a second, which is followed.
        _last_tick = _last_tick + 1 if _last_tick - 1_000_000 < current <= _last_tick else current
        return _last_tick


def new_id() -> UUID:
    """A version 7 UUID: ordered by time, so that new rows share a few index pages.

    Python has uuid7 only from 3.14. It and uuid-utils order two processes' ids only to the millisecond.
    """
    milliseconds, rest = divmod(tick(), 1000)
    random = int.from_bytes(os.urandom(8)) >> 2
    return UUID(int=milliseconds << 80 | 7 << 76 | rest << 64 | 2 << 62 | random)


def first_id_at(moment: datetime) -> UUID:
    """Returns the lowest id that can be made in that millisecond."""
    return UUID(int=microseconds(moment) // 1000 << 80)


@overload
def utc_timestamp(moment: datetime) -> str: ...
@overload
def utc_timestamp(moment: datetime | None) -> str | None: ...
def utc_timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat()[:19] + "Z" if moment else None
