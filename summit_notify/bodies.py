"""Receives a request's whole body on the event loop, so that a slow sender holds no thread."""

import asyncio
from collections.abc import Awaitable, Callable
from tempfile import SpooledTemporaryFile
from typing import Any, Self

from django.conf import settings

from conversations.services.common.refusals import Refusal

Receive = Callable[[], Awaitable[dict[str, Any]]]

MAX_BYTES_IN_MEMORY = 64 * 1024  # A longer body goes to a temporary file.
MAX_BYTES_ON_DISK = 2 * 1024**3  # For all the bodies of one process
MAX_SILENT_SECONDS = 60
MIN_BYTES_PER_SECOND = 1024


class Rejected(Refusal):
    """A request that is refused before it reaches Django."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(code, message)
        self.status = status


class Body:
    """A context manager, which frees the body's space on exit."""

    _total_bytes = 0  # Of all open bodies

    def __init__(self) -> None:
        self.file = SpooledTemporaryFile(MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        self.size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        Body._total_bytes -= self.size
        self.file.close()

    async def receive(self, headers: dict[bytes, bytes], receive: Receive) -> None:
        is_upload = headers.get(b"content-type", b"").startswith(b"multipart/")
        limit = settings.MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        is_chunked = b"transfer-encoding" in headers
        # HTTP allows more leading zeros than Python converts.
        length = int(headers.get(b"content-length", b"").lstrip(b"0") or 0)
        _check_size(length, limit)
        now = asyncio.get_running_loop().time
        deadline = now() + MAX_SILENT_SECONDS
        while is_chunked or self.size < length:
            message = await _next_message(receive, deadline)
            chunk = message.get("body", b"")
            self._append(chunk, limit)
            if not message.get("more_body"):
                break
            deadline = min(deadline + len(chunk) / MIN_BYTES_PER_SECOND, now() + MAX_SILENT_SECONDS)
        self.file.seek(0)

    def _append(self, chunk: bytes, limit: int) -> None:
        self.size += len(chunk)
        Body._total_bytes += len(chunk)
        _check_size(self.size, limit)
        # Large uploads get only half of the space, so that they never crowd out a webhook.
        is_large = self.size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        space = MAX_BYTES_ON_DISK // 2 if is_large else MAX_BYTES_ON_DISK
        if self.size > MAX_BYTES_IN_MEMORY and Body._total_bytes > space:
            raise Rejected(503, "busy", "Too many large uploads are arriving. Try again shortly.")
        self.file.write(chunk)


async def _next_message(receive: Receive, deadline: float) -> dict[str, Any]:
    try:
        async with asyncio.timeout_at(deadline):
            message = await receive()
    except TimeoutError:
        raise Rejected(408, "timeout", "The request body arrived too slowly.") from None
    if message["type"] == "http.disconnect":
        raise Rejected(400, "invalid", "The request body was cut short.")
    return message


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Rejected(413, "too_large", f"The request body is over the limit of {limit // 1024**2} MB.")
