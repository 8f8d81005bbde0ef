"""Keeps many HTTP calls in flight, on one asyncio thread that never touches the database."""

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import Generic, TypeVar

from aiohttp import ClientSession

Call = TypeVar("Call")
Result = TypeVar("Result")


class CallThread(Generic[Call, Result]):
    """`make_call` must return its failures, not raise them. `on_finished` runs after each call."""

    def __init__(
        self,
        open_session: Callable[[], ClientSession],
        make_call: Callable[[ClientSession, Call], Awaitable[Result]],
        on_finished: Callable[[], None],
    ) -> None:
        self._make_call, self._on_finished = make_call, on_finished
        self._finished: deque[tuple[Call, Result]] = deque()
        self._tasks: set[asyncio.Task[None]] = set()  # The event loop keeps only weak references to them.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="HTTP calls", daemon=True).start()
        self._session = asyncio.run_coroutine_threadsafe(self._open(open_session), self._loop).result()

    def start(self, calls: list[Call]) -> None:
        self._loop.call_soon_threadsafe(self._spawn, calls)

    def take_finished(self) -> Iterator[tuple[Call, Result]]:
        while self._finished:
            yield self._finished.popleft()

    def close(self, wait: float = 0) -> None:
        """Cancels the calls that do not finish within `wait` seconds."""
        if not self._session.closed:
            asyncio.run_coroutine_threadsafe(self._close(wait), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)

    async def _open(self, open_session: Callable[[], ClientSession]) -> ClientSession:
        return open_session()  # A session must be created inside its event loop.

    def _spawn(self, calls: list[Call]) -> None:
        for call in calls:
            task = self._loop.create_task(self._make(call))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _make(self, call: Call) -> None:
        self._finished.append((call, await self._make_call(self._session, call)))
        self._on_finished()

    async def _close(self, wait: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._tasks, return_exceptions=True), wait)
        await self._session.close()
