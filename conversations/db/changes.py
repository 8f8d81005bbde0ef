"""A transaction whose writes are gathered and made in bulk.

Rules are written for one conversation, on objects in memory, and so serve a single request and a
batch of a thousand alike. Call `flush` before a query that must see what was changed.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import IntegrityError, InterfaceError, OperationalError, connections, models
from django.db.transaction import atomic, on_commit

from conversations.db.bulk import write_rows
from conversations.queues import Queue, wake

M = TypeVar("M", bound=models.Model)
P = ParamSpec("P")
R = TypeVar("R")

# SQLite's writers wait by sleeping and trying again. Threads that queue here take turns at once.
_sqlite_turn = threading.RLock()


class Changes:
    def __init__(self) -> None:
        self._new: dict[type, list[models.Model]] = defaultdict(list)
        self._changed: dict[int, tuple[models.Model, set[str]]] = {}
        self.queues: set[Queue] = set()

    def add(self, row: M) -> M:
        self._new[type(row)].append(row)
        return row

    def set(self, row: models.Model, **values: Any) -> None:
        """Only what differs is written. Give a foreign key by its id: `assignee_id=...`."""
        current = vars(row)
        differing = [name for name, value in values.items() if current[name] != value]
        for name in differing:
            setattr(row, name, values[name])
        if differing and not row._state.adding:
            self._changed.setdefault(id(row), (row, set()))[1].update(differing)

    def wake(self, queue: Queue) -> None:
        """Wake the workers of that queue once the transaction has committed."""
        self.queues.add(queue)

    def flush(self) -> None:
        alike = defaultdict(list)
        for row, names in self._changed.values():
            alike[type(row), frozenset(names)].append(row)
        if alike or self._new:
            write_rows(self._new.values(), alike)
        self._changed.clear()
        self._new.clear()


def writers_turn() -> AbstractContextManager[Any]:
    return _sqlite_turn if connections["default"].vendor == "sqlite" else nullcontext()


@contextmanager
def transaction() -> Iterator[Changes]:
    changes = Changes()
    with writers_turn(), atomic():
        yield changes
        changes.flush()
        if changes.queues:
            on_commit(partial(wake, *changes.queues))


class Raced(Exception):
    """What was read before taking a lock had changed by the time it was held."""


def is_passing(error: Exception) -> bool:
    """Whether the same work may succeed later. Otherwise the fault lies in its data."""
    # Class 54, such as a value too large for an index, is an OperationalError too.
    return isinstance(error, OperationalError | InterfaceError | Raced) and _sqlstate(error)[:2] != "54"


def isolating_faults(
    items: list[R], apply: Callable[[list[R]], object], on_fault: Callable[[R, Exception], None]
) -> None:
    """Halves a batch that fails until the item at fault stands alone. A passing error stops them all."""
    try:
        if items:
            apply(items)
    except Exception as error:
        if is_passing(error):
            raise
        if half := len(items) // 2:
            isolating_faults(items[:half], apply, on_fault)
            isolating_faults(items[half:], apply, on_fault)
        else:
            on_fault(items[0], error)


def _sqlstate(error: Exception) -> str:
    return getattr(error.__cause__, "sqlstate", None) or ""


def retry_races(action: Callable[P, R]) -> Callable[P, R]:
    """Run a whole transaction again when it lost a race: the next run sees the winner's rows."""

    @wraps(action)
    def retrying(*args: P.args, **kwargs: P.kwargs) -> R:
        for _ in range(4):
            try:
                return action(*args, **kwargs)
            except (IntegrityError, Raced):
                continue
            except OperationalError as error:
                if _sqlstate(error) != "40P01":  # deadlock
                    raise
        return action(*args, **kwargs)

    return retrying
