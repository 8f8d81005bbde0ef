"""Keeps posts in flight. Each endpoint has room of its own, so a slow one delays no other."""

import asyncio
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from uuid import UUID

import aiohttp

from conversations.event_delivery import calls, queue
from conversations.event_delivery.calls import Outcome, Post

PER_ENDPOINT = 16
LAST_WAIT = 2
CROWDED = 512  # With this many in flight, an endpoint gets one at a time.


class EventSender:
    """`step` runs on one thread. The posts run on another, which never touches the database."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._in_flight: Counter[UUID] = Counter()
        self._finished: deque[tuple[Post, Outcome]] = deque()
        self._session: aiohttp.ClientSession | None = None

    @property
    def in_flight(self) -> int:
        return self._in_flight.total()

    def step(self) -> bool:
        outcomes = self._collect()
        for endpoint_id in {*outcomes, *queue.endpoints_with_work()}:
            most = PER_ENDPOINT if self.in_flight < CROWDED else 1
            room = max(0, most - self._in_flight[endpoint_id])
            if room or outcomes[endpoint_id]:
                for post in queue.record_and_claim(endpoint_id, outcomes[endpoint_id], room):
                    self._in_flight[endpoint_id] += 1
                    asyncio.run_coroutine_threadsafe(self._make(post), self._loop)
        return False  # Each outcome wakes the lane.

    def drain(self) -> bool:
        """Posts that end within a moment are recorded. The others are made again when their leases end."""
        if "_loop" in vars(self):
            asyncio.run_coroutine_threadsafe(self._finish(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            del self._loop
        for endpoint_id, outcomes in self._collect().items():
            queue.record_and_claim(endpoint_id, outcomes, room=0)
        return False

    def _collect(self) -> defaultdict[UUID, dict[UUID, Outcome]]:
        """An outcome that then cannot be recorded costs one more post, when its lease ends."""
        outcomes: defaultdict[UUID, dict[UUID, Outcome]] = defaultdict(dict)
        while self._finished:
            post, outcome = self._finished.popleft()
            outcomes[post.endpoint_id][post.delivery_id] = outcome
            self._in_flight[post.endpoint_id] -= 1
        return outcomes

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, name="posts of events", daemon=True).start()
        return loop

    async def _make(self, post: Post) -> None:
        self._session = self._session or calls.open_session()
        self._finished.append((post, await calls.send(self._session, post)))
        self._wake()

    async def _finish(self) -> None:
        posts = asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
        with suppress(TimeoutError):
            await asyncio.wait_for(posts, LAST_WAIT)
        if self._session:
            await self._session.close()
