"""Runs the WSGI application for one request that Granian presents through its RSGI interface.

Granian's own WSGI interface hides read errors, so a chunked body that was cut off would look complete.
"""

import io
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from typing import IO, Any

from granian.rsgi.types import RSGIProtocolClosed, RSGIReadError

NOT_ASCII = "\xff"  # Stands for a header's value that is not ASCII, which Granian withholds.
_UNPREFIXED = {"content-type": "CONTENT_TYPE", "content-length": "CONTENT_LENGTH"}


class BodyStream(io.RawIOBase):
    """A request's body as it arrives. Raises ConnectionError if it breaks off."""

    def __init__(self, protocol: Any) -> None:
        self._frames, self._unread = filter(None, protocol.reader()), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            frame = self._unread or memoryview(next(self._frames, b""))
        except RSGIReadError:
            raise ConnectionError from None
        size = min(len(buffer), len(frame))
        buffer[:size], self._unread = frame[:size], frame[size:]
        return size


def call(application: Callable[..., Any], scope: Any, protocol: Any, body: IO[bytes]) -> None:
    head: list[Any] = []

    def start_response(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> None:
        head[:] = int(status[:3]), headers

    parts = application(_environ(scope, body), start_response)
    if isinstance(parts, list):
        protocol.write_bytes(*head, b"".join(parts))
        return
    with closing(parts), suppress(RSGIProtocolClosed):
        writer = protocol.writer(*head)
        try:
            for part in parts:
                writer.write_bytes(part)
        except Exception:
            writer.abort()  # The client must not take what it has for the whole answer.
            raise


def _environ(scope: Any, body: IO[bytes]) -> dict[str, Any]:
    host, _, port = scope.server.rpartition(":")
    environ = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),  # As WSGI requires
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
    }
    headers = scope.headers.items()
    if len(headers) < len(scope.headers):
        headers += [(name, NOT_ASCII) for name in set(scope.headers) - dict(headers).keys()]
    for name, value in headers:
        key = _UNPREFIXED.get(name) or "HTTP_" + name.upper().replace("-", "_")
        if key in environ and name not in _UNPREFIXED:
            value = environ[key] + (";" if name == "cookie" else ",") + value
        environ[key] = value
    return environ
