"""A unit of work: a transaction that collects its writes and makes them in bulk.

A rule changes one conversation's objects in memory, so the same code serves a single request and a
batch of a thousand. Call `flush` before a query that must see the changes.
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

# SQLite makes a blocked writer sleep and retry. Waiting on this lock first avoids that delay.
_sqlite_write_lock = threading.RLock()


class Changes:
    def __init__(self) -> None:
        self._new: dict[type, list[models.Model]] = defaultdict(list)
        self._changed: dict[int, tuple[models.Model, set[str]]] = {}
        self.queues: set[Queue] = set()

    def add(self, row: M) -> M:
        self._new[type(row)].append(row)
        return row

    def set(self, row: models.Model, **values: Any) -> None:
        """Assigns the values, and saves those that differ. Give a foreign key by its id: `assignee_id=...`.

        A dict or a list is always saved, since it may have been changed in place.
        """
        current = vars(row)
        differing = [
            name
            for name, value in values.items()
            if current[name] != value or isinstance(value, (dict, list))
        ]
        for name in differing:
            setattr(row, name, values[name])
        if differing and not row._state.adding:
            self._changed.setdefault(id(row), (row, set()))[1].update(differing)

    def wake(self, queue: Queue) -> None:
        """Wake the workers of that queue once the transaction has committed."""
        self.queues.add(queue)

    def flush(self) -> None:
        # Rows are keyed, because PostgreSQL would apply just any one of two updates of the same row.
        groups: dict[tuple[type, frozenset[str]], dict[Any, models.Model]] = defaultdict(dict)
        for row, names in self._changed.values():
            if (key := row.pk) is None:
                raise ValueError(
                    f"A flushed {type(row).__name__} has no primary key, so it cannot be changed."
                )
            groups[type(row), frozenset(names)][key] = row
        if groups or self._new:
            write_rows(self._new.values(), {group: list(rows.values()) for group, rows in groups.items()})
        self._changed.clear()
        self._new.clear()


def sqlite_write_lock() -> AbstractContextManager[Any]:
    return _sqlite_write_lock if connections["default"].vendor == "sqlite" else nullcontext()


@contextmanager
def transaction() -> Iterator[Changes]:
    changes = Changes()
    with sqlite_write_lock(), atomic():
        yield changes
        changes.flush()
        if changes.queues:
            on_commit(partial(wake, *changes.queues))


class Raced(Exception):
    """Data that was read before taking a lock had changed by the time the lock was held."""


def is_transient(error: Exception) -> bool:
    """Whether the error is transient. Otherwise the data is at fault, and a retry would fail too."""
    # Class 54, such as a value too large for an index, is an OperationalError too.
    return isinstance(error, OperationalError | InterfaceError | Raced) and _sqlstate(error)[:2] != "54"


def apply_or_bisect(
    items: list[R], apply: Callable[[list[R]], object], on_fault: Callable[[R, Exception], None]
) -> None:
    """Bisects a batch that fails, to find the items at fault. A transient error is raised instead."""
    try:
        if items:
            apply(items)
    except Exception as error:
        if is_transient(error):
            raise
        if half := len(items) // 2:
            apply_or_bisect(items[:half], apply, on_fault)
            apply_or_bisect(items[half:], apply, on_fault)
        else:
            on_fault(items[0], error)


def _sqlstate(error: Exception) -> str:
    return getattr(error.__cause__, "sqlstate", None) or ""


def retry_races(action: Callable[P, R]) -> Callable[P, R]:
    """Runs a transaction again when it lost a race, so that the next run sees the winner's rows."""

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
