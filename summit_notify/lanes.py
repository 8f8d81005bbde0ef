"""A worker's background work. Each kind has threads of its own, so that a slow one starves no other."""

import logging
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import Error, connection

from conversations.db.pool import release_connection, use_pool
from conversations.event_delivery.sender import EventSender
from conversations.inbound.batches import apply_next_batch
from conversations.inbound.media_copies import copy_next_file
from conversations.maintenance.pruning import prune
from conversations.outbound.deadlines import meet_deadlines
from conversations.outbound.dispatcher import Dispatcher
from conversations.queues import Queue
from conversations.services.campaigns.feeder import feed_next_campaign
from conversations.services.events.emit import number_events
from conversations.services.health import heartbeat
from conversations.services.inbox.read_receipts import send_next_receipt
from conversations.services.inbox.timeouts import apply_timeouts
from conversations.services.numbers.alerts import send_next_alert
from conversations.services.templates.sync import sync_next_due
from summit_notify.open_files import allow_open_files

logger = logging.getLogger(__name__)

Step = Callable[[], bool]  # True when there may be more to do at once
PAUSE_AFTER_FAULT = 0.5
WIND_DOWN_FAULTS = 40


@dataclass
class Job:
    lane: Queue
    step: Step
    every: float  # Seconds between looks when nothing wakes it
    threads: int = 1
    drain: Step | None = None  # Runs at shutdown until it returns False; the worker waits for it
    woken: threading.Event = field(default_factory=threading.Event)


class Lanes:
    def __init__(self) -> None:
        dispatcher = Dispatcher(wake=lambda: self.wake(Queue.SENDING))
        sender = EventSender(wake=lambda: self.wake(Queue.EVENT_DELIVERY))
        self._jobs = [
            Job(Queue.WEBHOOKS, apply_next_batch, every=0.5),
            Job(Queue.SENDING, dispatcher.step, every=0.25, drain=dispatcher.drain),
            Job(Queue.ALERTS, heartbeat.beat, every=heartbeat.EVERY_SECONDS),
            Job(Queue.ALERTS, send_next_alert, every=3),
            Job(Queue.CAMPAIGNS, feed_next_campaign, every=0.5),
            Job(Queue.DEADLINES, meet_deadlines, every=1),
            Job(Queue.DEADLINES, apply_timeouts, every=1),
            Job(Queue.EVENTS, number_events, every=0.5),
            Job(Queue.READ_RECEIPTS, send_next_receipt, every=5, threads=2),
            Job(Queue.EVENT_DELIVERY, sender.step, every=0.5, drain=sender.drain),
            Job(Queue.MAINTENANCE, prune, every=600),
            Job(Queue.MEDIA, copy_next_file, every=2, threads=3),
            Job(Queue.TEMPLATES, sync_next_due, every=5),
        ]
        self._stopping = threading.Event()
        self._awaited: list[threading.Thread] = []

    def start(self) -> None:
        allow_open_files()
        use_pool()
        for job in self._jobs:
            for _ in range(job.threads):
                thread = threading.Thread(target=self._run, args=(job,), name=str(job.lane), daemon=True)
                thread.start()
                if job.drain:
                    self._awaited.append(thread)

    def wake(self, *lanes: str) -> None:
        for job in self._jobs:
            if job.lane in lanes and not job.woken.is_set():
                job.woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake(*Queue)

    def join(self) -> None:
        """Other jobs may be cut off at any point: their work is a transaction, or is safe to do again."""
        for thread in self._awaited:
            thread.join()

    def _run(self, job: Job) -> None:
        while not self._stopping.is_set():
            job.woken.clear()
            if _guarded(job.lane, job.step) is False:
                job.woken.wait(job.every * random.uniform(0.8, 1))  # Apart, so that few look at once
        faults = 0
        while job.drain and faults < WIND_DOWN_FAULTS:
            if (more := _guarded(job.lane, job.drain)) is False:
                break
            faults += more is None


def _guarded(lane: Queue, step: Step) -> bool | None:
    """None after a fault, which the lane outlives."""
    began = time.monotonic()
    try:
        try:
            more = step()
        finally:
            release_connection()
    except Exception as error:
        if isinstance(error, Error):  # A database's own text may quote a customer.
            logger.warning("The %s lane met a database error (%s) and will retry", lane, type(error).__name__)
        else:
            logger.exception("The %s lane failed and will retry", lane)
        time.sleep(PAUSE_AFTER_FAULT)
        return None
    if more and connection.vendor == "sqlite":
        time.sleep(min(0.05, (time.monotonic() - began) / 4))  # Back-to-back writes starve other writers.
    return more
