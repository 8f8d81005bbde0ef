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
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

THREADS = 8  # Each holds a database connection.


def become_server(host: str, port: int, workers: int) -> NoReturn:
    """The parent only watches its children, so it starts afresh and drops what migrating loaded."""
    command = [sys.executable, "-P", "-m", __name__, host, str(port), str(workers)]
    os.execve(sys.executable, command, {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)})


def serve(host: str, port: int, workers: int) -> None:
    Granian(
        "summit_notify.server:load",
        factory=True,
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=THREADS,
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
    from conversations.services import key_usage

    get_resolver().url_patterns  # noqa: B018 - imports the views now, not in the first request
    if not settings.REDIS_URL:
        from summit_notify.worker import embed_worker

        embed_worker()
    threading.Thread(target=key_usage.save_until_exit, name="key usage", daemon=False).start()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()  # What start-up made lives for good, so the collector need not walk it.
    return application


def _end_with_parent() -> None:
    """A killed parent would else leave this process holding the port."""
    if parent := parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
