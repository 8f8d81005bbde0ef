"""Shares a process's PostgreSQL connections among its threads, through Django's connection pool.

A thread takes a connection with its first query, and returns it with `release_connection()`.
SQLite has no pool: each thread keeps a connection of its own.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connections

REQUEST_CONNECTIONS = 8

_POOL_OPTIONS = {
    "min_size": 1,
    # The pool grows only on demand. This is more than the requests and jobs that can run at once.
    "max_size": 64,
    "max_idle": 10,
    # No thread waits for a free connection, so a wait means that PostgreSQL is down or has none left.
    "timeout": 5,
    # The pool's own retries back off for minutes. This tries again every second.
    "reconnect_timeout": 1,
    "reconnect_failed": lambda pool: pool.check(),
}

_request_slots = threading.Semaphore(REQUEST_CONNECTIONS)
_request = threading.local()


def use_pool() -> None:
    """Call this when a web server or a worker starts, before its threads do.

    Other commands connect directly, so that they can say at once why the database refuses them.
    """
    connection: Any = connections["default"]
    if connection.vendor == "postgresql" and not connection.pool:
        connection.close()
        connection.settings_dict["CONN_MAX_AGE"] = 0
        connection.settings_dict["OPTIONS"]["pool"] = _POOL_OPTIONS


def release_connection() -> None:
    """Returns this thread's connection to the pool. Call it when a task or a step of a loop ends."""
    connection = connections["default"]
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()


@contextmanager
def request_connection() -> Iterator[None]:
    """Limits how many requests work at once, and so how many connections they use."""
    with _request_slots:
        _request.has_slot = True
        try:
            yield
        finally:
            _request.has_slot = False
            release_connection()


@contextmanager
def without_connection() -> Iterator[None]:
    """Lets others use this thread's connection while it waits for another server.

    Hold no lock and no open `iterator()` around it. In a transaction it does nothing.
    """
    release_connection()
    if not getattr(_request, "has_slot", False) or connections["default"].in_atomic_block:
        yield
        return
    _request.has_slot = False
    _request_slots.release()
    try:
        yield
    finally:
        _request_slots.acquire()
        _request.has_slot = True
