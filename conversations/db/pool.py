"""Shares a process's PostgreSQL connections among its threads, through Django's connection pool.

A thread takes a connection with its first query, and returns it with `release_connection()`.
SQLite has no pool: each thread keeps a connection of its own.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from django.db import connections

# The web server sets this in its threads, so that another request can run during `without_connection()`.
while_waiting = ContextVar[Callable[[], AbstractContextManager[Any]]]("while_waiting", default=nullcontext)


def use_pool(max_size: int = 64) -> None:
    """Call this when a web server or a worker starts, before its threads do. Only the first call counts.

    `max_size` must cover all the threads that can query at once. The pool grows only on demand.
    Other commands connect directly, so that they can say at once why the database refuses them.
    """
    connection: Any = connections["default"]
    if connection.vendor == "postgresql" and not connection.pool:
        connection.close()
        connection.settings_dict["CONN_MAX_AGE"] = 0
        connection.settings_dict["OPTIONS"]["pool"] = {
            "min_size": 1,
            "max_size": max_size,
            "max_idle": 10,
            # The pool's own retries back off for minutes. These two make it reconnect every second.
            "reconnect_timeout": 1,
            "reconnect_failed": lambda pool: pool.check(),
        }


def release_connection() -> None:
    """Returns this thread's connection to the pool. Call it when a task or a step of a loop ends."""
    connection = connections["default"]
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()


@contextmanager
def without_connection() -> Iterator[None]:
    """Lets others use this thread's connection while it waits for another server.

    Hold no lock and no open `iterator()` around it. In a transaction it does nothing.
    """
    release_connection()
    with nullcontext() if connections["default"].in_atomic_block else while_waiting.get()():
        yield
