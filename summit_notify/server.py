"""Serves the ASGI application on Granian."""

import asyncio
import copy
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing import parent_process
from typing import Any, NoReturn

import django
from django.conf import settings
from django.urls import get_resolver
from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops, RuntimeModes
from granian.log import LogLevels

from summit_notify.open_files import allow_open_files

STOP_TIMEOUT_SECONDS = 10  # How long open requests get to finish at a stop


def become_server(host: str, port: int, workers: int) -> NoReturn:
    """Replaces this process, to free what migrating loaded. The server's parent only watches its children."""
    command = [sys.executable, "-P", "-m", __name__, host, str(port), str(workers)]
    os.execve(sys.executable, command, {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)})


def serve(host: str, port: int, workers: int) -> None:
    allow_open_files()
    Granian(
        "summit_notify.server:load",
        factory=True,
        address=host,
        port=port,
        interface=Interfaces.ASGINL,
        loop=Loops.uvloop,
        runtime_mode=RuntimeModes.mt,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        respawn_failed_workers=True,
        log_level=LogLevels.error,
        log_dictconfig=copy.deepcopy(settings.LOGGING),
    ).serve()


def load() -> Any:
    """Prepares one serving process, and returns its application."""
    django.setup()
    from conversations.db.pool import use_pool
    from conversations.services.auth import key_usage
    from summit_notify.asgi import application
    from summit_notify.celery import start_publishing_wakeups
    from summit_notify.request_threads import MAX_ACTIVE_VIEWS

    get_resolver().url_patterns  # noqa: B018 - This imports the views now, not in the first request.
    stop_worker = None
    if settings.REDIS_URL:
        use_pool(max_size=MAX_ACTIVE_VIEWS + 1)  # The extra one saves the usage of API keys.
        start_publishing_wakeups()
    else:
        from summit_notify.worker import embed_worker

        use_pool()
        stop_worker = embed_worker()
    threading.Thread(target=key_usage.save_until_exit, name="key usage", daemon=False).start()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    asyncio.get_event_loop().call_soon(_handle_stops, stop_worker)  # By then Granian has set its handlers.
    gc.freeze()  # Objects made at start-up live for ever, so the collector need not examine them.
    return application


def _handle_stops(stop_worker: Callable[[], None] | None) -> None:
    """Granian waits for a stalled client for ever, and its own time limit would kill sends in flight."""
    loop = asyncio.get_running_loop()
    handlers: dict[int, Any] = {}

    def stop(number: int, frame: Any) -> None:
        loop.call_soon_threadsafe(lambda: loop.call_later(STOP_TIMEOUT_SECONDS, sys.exit, 0))
        if stop_worker:
            loop.call_soon_threadsafe(stop_worker)
        handlers[number](number, frame)

    for number in (signal.SIGTERM, signal.SIGINT):
        handlers[number] = signal.signal(number, stop)


def _stop_with_parent() -> None:
    """Without this, a killed parent would leave this process holding the port."""
    if parent := parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
