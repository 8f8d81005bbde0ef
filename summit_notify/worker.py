"""The Celery worker: it runs the lanes, and passes wake-ups on to them."""

import gc
import os
import signal
import socket
import sys
import threading
from typing import Any

from celery import signals

from summit_notify.celery import WAKE_TASK, app
from summit_notify.lanes import Lanes


def start_worker() -> Lanes:
    """The lanes do not wait for the broker, to start or to stop."""
    # After each query a lane waits this long for every busy thread. The default of 5 ms made a live
    # message wait over a second during a campaign.
    sys.setswitchinterval(0.001)
    # A batch holds thousands of objects for a moment, which the collector would else walk again and again.
    gc.freeze()
    gc.set_threshold(20_000)
    lanes = Lanes()

    @app.task(name=WAKE_TASK, shared=False)
    def wake(names: list[str]) -> None:
        lanes.wake(*names)

    signals.setup_logging.connect(_keep_djangos_logging)
    app.finalize()
    app.set_default()
    consumer = app.WorkController(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        pool="solo",
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    threading.Thread(target=consumer.start, name="celery", daemon=True).start()
    lanes.start()
    return lanes


def run_worker() -> None:
    """Until SIGTERM or SIGINT, after which it finishes the calls in flight."""
    stop_signals = {signal.SIGTERM, signal.SIGINT}
    signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals)
    lanes = start_worker()
    signal.sigwait(stop_signals)
    lanes.stop()
    lanes.join()


def embed_worker() -> None:
    """Runs beside the web server, until this process's main thread ends."""
    lanes = start_worker()

    def stop_with_the_server() -> None:
        threading.main_thread().join()
        lanes.stop()
        lanes.join()

    threading.Thread(target=stop_with_the_server, name="embedded worker", daemon=False).start()


def _keep_djangos_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
