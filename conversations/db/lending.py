"""Lets a worker's many threads, which mostly sleep, share a few database connections."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connections

MAX_IDLE = 6

_idle: deque[Any] = deque()


@contextmanager
def borrowed_connection() -> Iterator[None]:
    """This thread's connection for the block. After a fault it is closed, as it may be broken."""
    try:
        connection = _idle.pop()
    except IndexError:
        connection = connections.create_connection("default")
        connection.inc_thread_sharing()
    connections["default"] = connection
    try:
        yield
    except BaseException:
        connection.close()
        raise
    if len(_idle) < MAX_IDLE:
        _idle.append(connection)
    else:
        connection.close()
