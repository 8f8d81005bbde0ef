"""The queues of background work, and the wake-ups that tell workers that one has work.

The database records what is owed. A wake-up is only a hint, since workers also poll.
"""

import threading
from enum import StrEnum


class Queue(StrEnum):
    """The Celery queues. A worker does all the work of the queues that it consumes, and no other."""

    WEBHOOKS = "webhooks"
    SENDING = "sending"
    CAMPAIGNS = "campaigns"
    DEADLINES = "deadlines"
    EVENTS = "events"
    EVENT_DELIVERY = "event-delivery"
    MEDIA = "media"
    READ_RECEIPTS = "read-receipts"
    TEMPLATES = "templates"
    ALERTS = "alerts"
    MAINTENANCE = "maintenance"


_woken: set[Queue] = set()
_changed = threading.Condition()


def wake(*queues: Queue) -> None:
    """Returns at once. In web servers and workers, a background thread publishes the wake-ups."""
    with _changed:
        _woken.update(queues)
        _changed.notify()


def wait_for_wakeups() -> list[Queue]:
    """Returns the queues that were woken since the last call, as soon as there is one."""
    with _changed:
        _changed.wait_for(lambda: _woken)
        return [_woken.pop() for _ in range(len(_woken))]
