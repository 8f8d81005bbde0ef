"""Keeps Granian's few threads from ever waiting for a client or for Meta.

Giving Granian many threads instead costs a webhook half as much time again, as it uses them all in rotation.
This builds on Granian's inner classes, so pyproject.toml holds it to one minor version.
"""

import logging
import threading
from collections import deque
from io import BytesIO
from queue import SimpleQueue
from typing import Any

from django.conf import settings
from granian.wsgi.impl import ThreadingWSGIApp

from conversations.panel import idle_polls
from summit_notify.bodies import CHUNK_BYTES

logger = logging.getLogger(__name__)

# Busy paths that call no other server and stream no answer. An access token may need its provider.
QUICK_PATHS = ("/mcp", "/webhooks/", "/healthz", idle_polls.PATH) + (
    () if settings.OIDC_AUDIENCE else ("/api/v1/notifications", "/api/v1/events")
)
MAX_THREADS = 256
MAX_WAITING = 1024
MAX_IDLE = 16

Request = tuple[Any, dict[str, Any]]

_lock = threading.Lock()
_threads = threading.Semaphore(MAX_THREADS)
_waiting: deque[Request] = deque()
_idle: list[SimpleQueue[Request]] = []


class Reception(ThreadingWSGIApp):
    def on_request(self, proto: Any, scope: dict[str, Any]) -> None:
        size = int(scope.get("CONTENT_LENGTH") or 0)
        is_small = size <= CHUNK_BYTES and "HTTP_TRANSFER_ENCODING" not in scope
        if not (is_small and scope["PATH_INFO"].startswith(QUICK_PATHS)):
            self._give_a_thread(proto, scope)
            return

        def with_body(body: bytes) -> None:
            scope["wsgi.input"] = BytesIO(body)
            self._serve(proto, scope)

        scope["wsgi.input"]._read_cb(size, with_body)  # No thread waits for it.

    def _give_a_thread(self, proto: Any, scope: dict[str, Any]) -> None:
        """A ThreadPoolExecutor would wait at exit for its stalled threads."""
        with _lock:
            if _idle:
                _idle.pop().put((proto, scope))
            elif _threads.acquire(blocking=False):
                threading.Thread(target=self._keep_serving, args=(proto, scope), daemon=True).start()
            elif len(_waiting) < MAX_WAITING:
                _waiting.append((proto, scope))
            else:
                proto.response_bytes(503, [("Retry-After", "1")], b"")

    def _keep_serving(self, proto: Any, scope: dict[str, Any]) -> None:
        inbox: SimpleQueue[Request] = SimpleQueue()
        self._serve(proto, scope)
        while True:
            with _lock:
                if _waiting:
                    inbox.put(_waiting.popleft())
                elif len(_idle) < MAX_IDLE:
                    _idle.append(inbox)
                else:
                    _threads.release()
                    return
            self._serve(*inbox.get())

    def _serve(self, proto: Any, scope: dict[str, Any]) -> None:
        try:
            super().on_request(proto, scope)
        except Exception:
            logger.exception("A request failed outside Django")
