"""Keeps posts of events in flight. Each endpoint has its own limit, so a slow one delays no other."""

from collections import Counter, defaultdict
from collections.abc import Callable
from uuid import UUID

from conversations.call_thread import CallThread
from conversations.event_delivery import calls, queue
from conversations.event_delivery.calls import Outcome

PER_ENDPOINT = 16
DRAIN_SECONDS = 2
BUSY_IN_FLIGHT = 512  # With this many posts in flight, each endpoint gets one at a time.


class EventSender:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._calls = CallThread(calls.open_session, calls.send, on_finished=wake)
        self._in_flight: Counter[UUID] = Counter()

    @property
    def in_flight(self) -> int:
        return self._in_flight.total()

    def step(self) -> bool:
        """Records finished posts and starts new ones. Returns False, since each post calls `wake`."""
        outcomes = self._collect()
        for endpoint_id in {*outcomes, *queue.endpoints_with_work()}:
            limit = PER_ENDPOINT if self.in_flight < BUSY_IN_FLIGHT else 1
            room = max(0, limit - self._in_flight[endpoint_id])
            if room or outcomes[endpoint_id]:
                posts = queue.record_and_claim(endpoint_id, outcomes[endpoint_id], room)
                self._in_flight[endpoint_id] += len(posts)
                self._calls.start(posts)
        return False

    def drain(self) -> bool:
        """Records the posts that finish within a moment. The others are repeated when their leases end."""
        self._calls.close(wait=DRAIN_SECONDS)
        for endpoint_id, outcomes in self._collect().items():
            queue.record_and_claim(endpoint_id, outcomes, room=0)
        return False

    def _collect(self) -> defaultdict[UUID, dict[UUID, Outcome]]:
        """If recording an outcome then fails, its event is posted again when its lease ends."""
        outcomes: defaultdict[UUID, dict[UUID, Outcome]] = defaultdict(dict)
        for post, outcome in self._calls.take_finished():
            outcomes[post.endpoint_id][post.delivery_id] = outcome
            self._in_flight[post.endpoint_id] -= 1
        return outcomes
