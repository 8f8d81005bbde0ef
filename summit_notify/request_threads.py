"""Runs the synchronous part of each request in a thread. A request that waits for its turn holds no thread.

asyncio's own executor would wait at exit for a thread that is stalled on another server, and it cannot
tell a thread when to return its database connection.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from conversations.db import pool

R = TypeVar("R")

MAX_ACTIVE_VIEWS = 8  # Each uses one database connection.
MAX_THREADS = 256  # Beyond the active views, these only wait for other servers.
MAX_IDLE_THREADS = 16
# Taking a connection from the pool for every request would cost a webhook 13% more CPU.
KEEP_CONNECTION_SECONDS = 0.05


class RequestThreads:
    def __init__(self) -> None:
        self._view_slots = asyncio.Semaphore(MAX_ACTIVE_VIEWS)
        self._thread_slots = asyncio.Semaphore(MAX_THREADS)
        self._idle: list[SimpleQueue[Any]] = []  # The last one used goes first, as it may have a connection.

    async def run_view(self, function: Callable[..., R], *args: Any, reserved: bool = False) -> R:
        """Runs a function that may make queries. A `reserved` one does not count against MAX_THREADS."""
        async with nullcontext() if reserved else self._thread_slots, self._view_slots:
            return await self._submit(function, args, self._without_view_slot)

    async def run_blocking(self, function: Callable[..., R], *args: Any) -> R:
        """Runs a function that may block, but makes no query."""
        async with self._thread_slots:
            return await self._submit(function, args, nullcontext)

    def _submit(self, *job: Any) -> asyncio.Future[Any]:
        self._loop = asyncio.get_running_loop()
        if self._idle:
            inbox = self._idle.pop()
        else:
            inbox = SimpleQueue()
            threading.Thread(target=self._work, args=[inbox], name="request", daemon=True).start()
        future = self._loop.create_future()
        inbox.put((future, *job))
        return future

    def _work(self, inbox: SimpleQueue[Any]) -> None:
        stays = True
        while stays:
            stays = self._run(inbox, *inbox.get())
            release_at = time.monotonic() + KEEP_CONNECTION_SECONDS
            with suppress(Empty):
                while stays and (seconds_left := release_at - time.monotonic()) > 0:
                    stays = self._run(inbox, *inbox.get(timeout=seconds_left))
            pool.release_connection()

    def _run(
        self, inbox: SimpleQueue[Any], future: Any, function: Any, args: Any, while_waiting: Any
    ) -> bool:
        """Runs one job, and returns whether this thread should stay for another."""
        pool.while_waiting.set(while_waiting)
        try:
            settle, outcome = future.set_result, function(*args)
        except Exception as error:
            settle, outcome = future.set_exception, error
        if stays := len(self._idle) < MAX_IDLE_THREADS:
            self._idle.append(inbox)
        self._loop.call_soon_threadsafe(settle, outcome)
        return stays

    @contextmanager
    def _without_view_slot(self) -> Iterator[None]:
        token = pool.while_waiting.set(nullcontext)  # A nested wait must not free the slot again.
        self._loop.call_soon_threadsafe(self._view_slots.release)
        try:
            yield
        finally:
            asyncio.run_coroutine_threadsafe(self._view_slots.acquire(), self._loop).result()
            pool.while_waiting.reset(token)
