"""Lends a few database connections to many threads, which mostly wait for something else."""

import select
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any

from django.db import connections

REQUEST_CONNECTIONS = 8
IDLE_JOB_CONNECTIONS = 6

_lock = threading.Lock()
_free: list[Any] = [None] * REQUEST_CONNECTIONS  # The last one used goes first, so a quiet process opens few.
_waiting: deque[SimpleQueue[Any]] = deque()  # A semaphore would let newcomers go ahead of these.
_request = threading.local()

_for_jobs: deque[Any] = deque()


@contextmanager
def request_connection() -> Iterator[None]:
    """Waits for one of the few, so this also limits how many requests work at once."""
    _borrow()
    try:
        yield
    finally:
        _give_back()


@contextmanager
def without_connection() -> Iterator[None]:
    """Lets another request have this one's connection while it waits for another server.

    Hold no lock and no open `iterator()` around it. Outside a request, or in a transaction, it does nothing.
    """
    connection = getattr(_request, "connection", None)
    if connection is None or connection.in_atomic_block:
        yield
        return
    _give_back()
    try:
        yield
    finally:
        _borrow()


@contextmanager
def job_connection() -> Iterator[None]:
    """Never waits, so no lane starves another. After a fault it is closed, as it may be broken."""
    idle = None
    with suppress(IndexError):
        idle = _for_jobs.pop()
    connection = _lend(idle)
    try:
        yield
    except BaseException:
        connection.close()
        raise
    if len(_for_jobs) < IDLE_JOB_CONNECTIONS:
        _for_jobs.append(connection)
    else:
        connection.close()


def _borrow() -> None:
    handed: SimpleQueue[Any] | None = None
    with _lock:
        if _free:
            idle = _free.pop()
        else:
            _waiting.append(handed := SimpleQueue())
    _request.connection = _lend(idle if handed is None else handed.get())


def _give_back() -> None:
    connection, _request.connection = _request.connection, None
    del connections["default"]
    with _lock:
        if _waiting:
            _waiting.popleft().put(connection)
        else:
            _free.append(connection)


def _lend(connection: Any) -> Any:
    """Makes it this thread's, or a new one when it is None or dead."""
    if connection is None or _is_dead(connection):
        connection = connections.create_connection("default")
        connection.inc_thread_sharing()
    connections["default"] = connection
    return connection


def _is_dead(connection: Any) -> bool:
    """An idle PostgreSQL connection is readable only when the server has hung up.

    This spares the round trip that CONN_HEALTH_CHECKS would add to every request.
    """
    if connection.vendor != "postgresql" or connection.connection is None:
        return False
    if connection.connection.closed:
        return True
    poll = select.poll()
    poll.register(connection.connection.fileno(), select.POLLIN)
    if hung_up := bool(poll.poll(0)):
        connection.connection.close()
    return hung_up
