"""Adds our loops and Celery's scheduler to every Celery worker, and embeds one in the web server."""

import gc
import logging
import os
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

from celery import beat, bootsteps, signals
from celery.concurrency.thread import TaskPool
from celery.worker.control import control_command

from conversations.db.pool import release_connection, use_pool
from conversations.queues import Queue
from conversations.tasks.base import PeriodicTask
from summit_notify.celery import app, start_publishing_wakeups
from summit_notify.loops import make_loops
from summit_notify.open_files import allow_open_files

# Workers coordinate through the database, so they need not talk to each other.
NO_PEERS = {"without_mingle": True, "without_gossip": True, "without_heartbeat": True}


class BackgroundWork(bootsteps.StartStopStep):
    """Starts before the worker connects to the broker, so the loops do not depend on it."""

    def __init__(self, worker: Any, **options: Any) -> None:
        if worker.pool_cls is not TaskPool:
            sys.exit("Use the threads pool: a forked child would share the loops' database connections.")
        queues = app.amqp.queues.consume_from
        self.loops = make_loops(queues)
        self.tasks = [t for t in app.tasks.values() if isinstance(t, PeriodicTask) and t.runs_on in queues]
        for task in self.tasks:
            app.add_periodic_task(task.every, task.trigger())
        self.scheduler = beat.Service(app, scheduler_cls=beat.Scheduler)
        worker.background_work = self

    def start(self, worker: Any) -> None:
        # After each query, a loop waits this long for every busy thread. With the default of 5 ms, a
        # customer's message waited over a second during a campaign.
        sys.setswitchinterval(0.001)
        # A batch briefly holds thousands of objects, which the collector would otherwise scan repeatedly.
        gc.freeze()
        gc.set_threshold(20_000)
        allow_open_files()
        use_pool()
        start_publishing_wakeups()
        for loop in self.loops:
            loop.start()
        threading.Thread(target=self.scheduler.start, name="beat", daemon=True).start()
        signals.worker_ready.connect(self.on_ready)
        signals.worker_shutting_down.connect(self.close)

    def on_ready(self, **_: Any) -> None:
        self.wake(list(Queue))  # The schedule first runs a task only after its whole interval.

    def wake(self, queues: list[str]) -> None:
        for loop in self.loops:
            if loop.queue in queues:
                loop.wake()
        for task in self.tasks:
            if task.runs_on in queues and task.free_threads:
                task.trigger().delay()

    def close(self, worker: Any = None, **_: Any) -> None:
        """Starts draining. This also runs in a signal handler, so it must not wait for anything."""
        for loop in self.loops:
            loop.stopping = True

    def stop(self, worker: Any) -> None:
        self.scheduler.stop()
        for loop in self.loops:
            if loop.drain:
                loop.join()

    def info(self, worker: Any) -> dict[str, Any]:
        """Shown by `celery inspect stats`."""
        return {"loops": [loop.name for loop in self.loops if loop.is_alive()]}


app.steps["worker"].add(BackgroundWork)
signals.task_postrun.connect(lambda **_: release_connection(), weak=False)


@control_command()
def wake(state: Any, queues: list[str]) -> None:
    state.consumer.controller.background_work.wake(queues)


def run_worker(**options: Any) -> None:
    logging.captureWarnings(True)  # Celery warns before it does this itself, and our logs are JSON.
    worker = app.Worker(hostname=f"{os.getpid()}@{socket.gethostname()}", quiet=True, **options, **NO_PEERS)
    worker.start()
    sys.exit(worker.exitcode)


def embed_worker() -> Callable[[], None]:
    """Runs a worker in this process. Returns a function that stops it, in a thread that the exit awaits."""
    app.finalize()
    worker = app.WorkController(**NO_PEERS)
    threading.Thread(target=worker.start, name="celery", daemon=True).start()
    return lambda: threading.Thread(target=worker.stop, daemon=False).start()
