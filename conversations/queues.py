"""Tells workers that the database holds work. A hint only: they also look on their own timers."""

import logging
import threading
import time
from enum import StrEnum

logger = logging.getLogger(__name__)

MIN_SECONDS_BETWEEN = 0.02


class Queue(StrEnum):
    """A kind of background work, with room of its own in every worker."""

    WEBHOOKS = "webhooks"
    SENDING = "sending"
    MEDIA = "media"
    READ_RECEIPTS = "read-receipts"
    EVENTS = "events"
    EVENT_DELIVERY = "event-delivery"
    TEMPLATES = "templates"
    CAMPAIGNS = "campaigns"
    MAINTENANCE = "maintenance"
    DEADLINES = "deadlines"
    ALERTS = "alerts"


class _Publisher:
    """Coalesces wake-ups and publishes them from a thread, so that no request waits for the broker."""

    def __init__(self) -> None:
        self._wanted: set[Queue] = set()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def wake(self, *queues: Queue) -> None:
        with self._changed:
            self._wanted.update(queues)
            self._changed.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="wake-ups", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        from summit_notify.celery import publish_wakeup

        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wanted)
                queues, self._wanted = self._wanted, set()
            try:
                publish_wakeup(sorted(queues))
            except Exception as error:
                logger.warning("Cannot wake workers (%s); they fall back on timers", type(error).__name__)
                time.sleep(2)
            time.sleep(MIN_SECONDS_BETWEEN)


wake = _Publisher().wake
