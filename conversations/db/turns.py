"""Web requests take turns, so that any number of threads share a few database connections."""

import select
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, TypeVar

from django.db import connections

TURNS = 8

R = TypeVar("R")

_lock = threading.Lock()
_free: list[Any] = [None] * TURNS  # The last one used goes first, so a quiet process opens few.
_waiting: deque[SimpleQueue[Any]] = deque()  # A semaphore would let newcomers go ahead of these.
_mine = threading.local()


def in_turn(work: Callable[..., R], *args: Any) -> R:
    _take()
    try:
        return work(*args)
    finally:
        _pass_on()


@contextmanager
def stepping_aside() -> Iterator[None]:
    """Lets another request have this one's turn while it waits for another server. Hold no lock around it."""
    connection = getattr(_mine, "connection", None)
    if connection is None or connection.in_atomic_block:
        yield
        return
    _pass_on()
    try:
        yield
    finally:
        _take()


def _take() -> None:
    handed: SimpleQueue[Any] | None = None
    with _lock:
        if _free:
            connection = _free.pop()
        else:
            _waiting.append(handed := SimpleQueue())
    if handed is not None:
        connection = handed.get()
    if connection is None or _is_dead(connection):
        connection = connections.create_connection("default")
        connection.inc_thread_sharing()
    connections["default"] = _mine.connection = connection


def _pass_on() -> None:
    connection, _mine.connection = _mine.connection, None
    del connections["default"]
    with _lock:
        if _waiting:
            _waiting.popleft().put(connection)
        else:
            _free.append(connection)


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
