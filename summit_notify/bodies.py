"""Takes in a request's whole body before it gets a database connection, so that a slow sender holds none."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings

from conversations.services.refusals import Refusal

CHUNK_BYTES = 64 * 1024  # A longer body waits on disk.
ROOM_FOR_UPLOADS = 1024**3

_room = threading.Semaphore(ROOM_FOR_UPLOADS // CHUNK_BYTES)


class BadBody(Refusal):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(code, message)
        self.status = status


def promised_size(content_length: str | None) -> int:
    """HTTP allows more leading zeros than Python converts."""
    return int((content_length or "").lstrip("0") or 0)


def take_in(environ: dict[str, Any], held: ExitStack) -> None:
    """`held` gets what must be given back after the request."""
    is_upload = environ.get("CONTENT_TYPE", "").startswith("multipart/")
    limit = settings.MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    read, promised = environ["wsgi.input"].read, promised_size(environ.get("CONTENT_LENGTH"))
    if promised > limit:
        raise _too_large(limit)
    is_small = promised <= CHUNK_BYTES and "HTTP_TRANSFER_ENCODING" not in environ
    try:
        body = BytesIO(read(promised)) if is_small else _spool(read, limit, held)
    except ConnectionError:
        raise _cut_short() from None
    if (size := body.seek(0, 2)) < promised:
        raise _cut_short()
    body.seek(0)
    environ["wsgi.input"], environ["CONTENT_LENGTH"] = body, str(size)  # Django reads no body without it.


def _spool(read: Callable[[int], bytes], limit: int, held: ExitStack) -> IO[bytes]:
    body = held.enter_context(SpooledTemporaryFile(max_size=CHUNK_BYTES))  # noqa: SIM115
    while chunk := read(CHUNK_BYTES):
        body.write(chunk)
        if body.tell() > limit:
            raise _too_large(limit)
        if body.tell() > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:  # So uploads never crowd out a webhook
            if not _room.acquire(blocking=False):
                raise BadBody(503, "busy", "Too many large uploads are arriving. Try again shortly.")
            held.callback(_room.release)
    return body


def _too_large(limit: int) -> BadBody:
    return BadBody(413, "too_large", f"The request body is over the limit of {limit // 1024**2} MB.")


def _cut_short() -> BadBody:
    return BadBody(400, "invalid", "The request body was cut short.")
