"""Serves the WSGI application on Granian."""

import copy
import gc
import os
import signal
import sys
import threading
from multiprocessing import parent_process
from typing import Any, NoReturn

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces, PyRuntimes, RuntimeModes
from granian.log import LogLevels
from granian.rsgi import impl

from summit_notify.open_files import allow_open_files

SECONDS_TO_FINISH = 10  # For the requests under way at a stop


def become_server(host: str, port: int, workers: int) -> NoReturn:
    """The parent only watches its children, so it starts afresh and drops what migrating loaded."""
    command = [sys.executable, "-P", "-m", __name__, host, str(port), str(workers)]
    os.execve(sys.executable, command, {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)})


def serve(host: str, port: int, workers: int) -> None:
    allow_open_files()
    Granian(
        "summit_notify.server:load",
        factory=True,
        address=host,
        port=port,
        interface=Interfaces.RSGI,
        py_runtime=PyRuntimes.threading,
        runtime_mode=RuntimeModes.mt,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=1,  # It only hands requests to the threads of reception.py.
        blocking_threads_idle_timeout=600,
        respawn_failed_workers=True,
        log_level=LogLevels.error,
        log_dictconfig=copy.deepcopy(settings.LOGGING),
    ).serve()


def load() -> Any:
    """Runs in each serving process."""
    from django.urls import get_resolver

    from summit_notify.wsgi import application

    # Models can be imported only once that has set Django up.
    # isort: split
    from conversations.db.pool import use_pool
    from conversations.services import key_usage
    from summit_notify.reception import Reception

    use_pool()
    impl.SyncRSGIApp = Reception  # type: ignore[misc]
    get_resolver().url_patterns  # noqa: B018 - imports the views now, not in the first request
    if not settings.REDIS_URL:
        from summit_notify.worker import embed_worker

        embed_worker()
    threading.Thread(target=key_usage.save_until_exit, name="key usage", daemon=False).start()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _limit_the_wait_at_a_stop()
    gc.freeze()  # What start-up made lives for good, so the collector need not walk it.
    return application


def _limit_the_wait_at_a_stop() -> None:
    """Granian would wait for a stalled client for good, and its own time limit kills sends in flight."""
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told)  # Granian takes the stop signals' handlers.
    signal.signal(signal.SIGALRM, _stop_waiting)

    def count_down() -> None:
        while os.read(heard, 1)[0] not in (signal.SIGTERM, signal.SIGINT):
            pass
        signal.alarm(SECONDS_TO_FINISH)

    threading.Thread(target=count_down, daemon=True).start()


def _stop_waiting(*_: object) -> None:
    if threading.main_thread().is_alive():  # Else it is already waiting for the embedded worker.
        sys.exit()


def _end_with_parent() -> None:
    """A killed parent would else leave this process holding the port."""
    if parent := parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
