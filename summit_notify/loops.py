"""The continuous work, which must go on while the broker is down. Each loop polls the database."""

import random
import threading
import time
from collections.abc import Callable, Container
from typing import Any

from django.db import connection

from conversations.db.pool import release_connection
from conversations.event_delivery.sender import EventSender
from conversations.inbound.batches import apply_next_batch
from conversations.outbound.deadlines import meet_deadlines
from conversations.outbound.dispatcher import Dispatcher
from conversations.queues import Queue
from conversations.services.campaigns.feeder import feed_next_campaign
from conversations.services.events.emit import number_events
from conversations.services.health import heartbeat
from conversations.services.inbox.timeouts import apply_timeouts
from conversations.tasks.base import log_failure

Step = Callable[[], bool]  # It returns True if there may be more to do at once.
SECONDS_AFTER_FAILURE = 0.5
MAX_FAILURES_IN_DRAIN = 40

# Each has its queue, and the seconds between its polls.
STEPS = [
    (Queue.WEBHOOKS, apply_next_batch, 0.5),
    (Queue.CAMPAIGNS, feed_next_campaign, 0.5),
    (Queue.DEADLINES, meet_deadlines, 1),
    (Queue.DEADLINES, apply_timeouts, 1),
    (Queue.EVENTS, number_events, 0.5),
]
SENDERS = [(Queue.SENDING, Dispatcher, 0.25), (Queue.EVENT_DELIVERY, EventSender, 0.5)]


class Loop(threading.Thread):
    """Repeats a step whenever its queue is woken, and at least `every` so many seconds.

    An exit may cut a step off, so its work must be one transaction or safe to repeat. A sender
    also has a `drain` step, which runs at a stop until it returns False.
    """

    def __init__(self, queue: Queue | None, step: Step, every: float) -> None:
        super().__init__(name=f"{step.__module__}.{step.__qualname__}", daemon=True)
        self.queue, self.step, self.every = queue, step, every
        self.drain: Step | None = None
        self._woken = threading.Event()
        self.stopping = False

    def wake(self) -> None:
        if not self._woken.is_set():  # Every answer from Meta calls this, and `set` takes a lock.
            self._woken.set()

    def run(self) -> None:
        while not self.stopping:
            self._woken.clear()
            if self._run_step(self.step) is False:
                self._woken.wait(self.every * random.uniform(0.8, 1))  # Jitter spreads the workers' polls.
        failures = 0
        while self.drain and failures < MAX_FAILURES_IN_DRAIN:
            if (more := self._run_step(self.drain)) is False:
                break
            failures += more is None

    def _run_step(self, step: Step) -> bool | None:
        """Logs an exception and returns None, so that the loop keeps running."""
        began = time.monotonic()
        try:
            try:
                more = step()
            finally:
                release_connection()
        except Exception as error:
            log_failure(self.name, error)
            time.sleep(SECONDS_AFTER_FAILURE)
            return None
        if more and connection.vendor == "sqlite":
            time.sleep(min(0.05, (time.monotonic() - began) / 4))  # Constant writes starve other writers.
        return more


def make_loops(queues: Container[str]) -> list[Loop]:
    loops = [Loop(None, heartbeat.beat, heartbeat.EVERY_SECONDS)]
    loops += [Loop(queue, step, every) for queue, step, every in STEPS if queue in queues]
    return loops + [_sender_loop(queue, sender, every) for queue, sender, every in SENDERS if queue in queues]


def _sender_loop(queue: Queue, sender_class: Any, every: float) -> Loop:
    sender = sender_class(wake=lambda: loop.wake())
    loop: Loop = Loop(queue, sender.step, every)
    loop.drain = sender.drain
    return loop
