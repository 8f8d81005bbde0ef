"""Keeps many calls to Meta in flight, on one thread that never touches the database."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable

import aiohttp

from conversations.outbound.claims import Call
from conversations.whatsapp.errors import Failure
from conversations.whatsapp.sending import Answer, open_session, send

logger = logging.getLogger(__name__)

NOT_MADE = Answer(failure=Failure.of("no_connection"))


class Caller:
    def __init__(self, on_answer: Callable[[Call, Answer], None]) -> None:
        self._on_answer = on_answer
        self._loop = asyncio.new_event_loop()
        self._tasks: set[asyncio.Task[None]] = set()  # The loop itself keeps only weak references.
        threading.Thread(target=self._loop.run_forever, name="calls to Meta", daemon=True).start()
        self._session = asyncio.run_coroutine_threadsafe(self._open(), self._loop).result()

    def start(self, calls: list[Call]) -> None:
        self._loop.call_soon_threadsafe(self._spawn, calls)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._session.close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _open(self) -> aiohttp.ClientSession:
        return open_session()

    def _spawn(self, calls: list[Call]) -> None:
        for call in calls:
            task = self._loop.create_task(self._make(call))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _make(self, call: Call) -> None:
        answer = NOT_MADE
        if time.monotonic() < call.stale_at:
            try:
                answer = await send(self._session, call.phone_number_id, call.token, call.body)
            except Exception as error:
                logger.error("Attempt %s ended in %s", call.attempt_id, type(error).__name__)
                answer = Answer(failure=Failure.of("no_answer"))
        self._on_answer(call, answer)
