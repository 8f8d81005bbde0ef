"""Picks each request's thread, so that the few that serve busy paths never wait for a client or for Meta.

One pool of many threads would cost a webhook half as much time again, as it uses them all in rotation.
This builds on Granian's inner classes, so pyproject.toml holds it to one minor version.
"""

import logging
import threading
from collections import deque
from io import BufferedReader, BytesIO
from queue import SimpleQueue
from typing import Any

from django.conf import settings
from granian.rsgi._impl._sync import SyncRSGIApp, SyncRSGIHTTPProtocol

from conversations.db.pool import REQUEST_CONNECTIONS
from conversations.panel import idle_polls
from summit_notify import gateway
from summit_notify.bodies import CHUNK_BYTES, promised_size

logger = logging.getLogger(__name__)

# Busy paths that call no other server and stream no answer. An access token may need its provider.
QUICK_PATHS = ("/mcp", "/webhooks/", "/healthz", idle_polls.PATH) + (
    () if settings.OIDC_AUDIENCE else ("/api/v1/notifications", "/api/v1/events")
)
MAX_THREADS = 256
MAX_WAITING = 1024
MAX_IDLE = 16

Request = tuple[Any, Any]  # Granian's protocol and scope

_quick: SimpleQueue[tuple[Any, Any, bytes]] = SimpleQueue()  # With their bodies
_lock = threading.Lock()
_threads = threading.Semaphore(MAX_THREADS)
_waiting: deque[Request] = deque()
_idle: list[SimpleQueue[Request]] = []


class Reception(SyncRSGIApp):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for _ in range(REQUEST_CONNECTIONS):
            threading.Thread(target=self._serve_quick_requests, daemon=True).start()

    def on_request(self, proto: Any, scope: Any) -> None:
        size = promised_size(scope.headers.get("content-length"))
        is_small = size <= CHUNK_BYTES and "transfer-encoding" not in scope.headers

        def arrived(body: bytes = b"") -> None:
            """Without a body if the client broke off, which `bodies.take_in` refuses."""
            _quick.put((proto, scope, body))

        if not (is_small and scope.path.startswith(QUICK_PATHS)):
            self._give_a_thread(proto, scope)
        elif size:
            proto.read(arrived, arrived)  # No thread waits for it.
        else:
            arrived()

    def _serve_quick_requests(self) -> None:
        while True:
            self._serve(*_quick.get())

    def _give_a_thread(self, proto: Any, scope: Any) -> None:
        """A ThreadPoolExecutor would wait at exit for its stalled threads."""
        with _lock:
            if _idle:
                _idle.pop().put((proto, scope))
            elif _threads.acquire(blocking=False):
                threading.Thread(target=self._keep_serving, args=(proto, scope), daemon=True).start()
            elif len(_waiting) < MAX_WAITING:
                _waiting.append((proto, scope))
            else:
                proto.write(503, [("Retry-After", "1")])

    def _keep_serving(self, proto: Any, scope: Any) -> None:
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

    def _serve(self, proto: Any, scope: Any, arrived: bytes | None = None) -> None:
        protocol = SyncRSGIHTTPProtocol(proto)
        try:
            body = BufferedReader(gateway.BodyStream(protocol)) if arrived is None else BytesIO(arrived)
            gateway.call(self._inner, scope, protocol, body)
        except Exception:
            logger.exception("A request failed outside Django")
        finally:
            proto.close()
