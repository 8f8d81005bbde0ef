"""Serves files, for both the API and the panel. A customer's file can play, but never run as a page."""

import mimetypes
import re
from collections.abc import Iterator
from typing import IO

from django.http import FileResponse, HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from conversations.models import MediaFile
from conversations.services.media.downloads import OpenedMedia
from conversations.services.spreadsheets.exports import Export
from conversations.whatsapp import media_types

CHUNK_BYTES = 64 * 1024  # The server holds several for each slow reader.
_RANGE = re.compile(r"bytes=(?=-?\d)(\d{0,18})-(\d{0,18})", re.ASCII)
_SAFE_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; media-src 'self'; sandbox",
    "Cache-Control": "private, max-age=3600",
    "Accept-Ranges": "bytes",
}


def csv_response(export: Export) -> FileResponse:
    content_type = "text/csv; charset=utf-8"
    return FileResponse(export.file, as_attachment=True, filename=export.filename, content_type=content_type)


def media_response(request: HttpRequest, opened: OpenedMedia) -> StreamingHttpResponse:
    media, file, size = opened
    # We give no validator, so an If-Range never matches.
    asked = None if "HTTP_IF_RANGE" in request.META else byte_range(request.META.get("HTTP_RANGE", ""), size)
    part = range(size) if asked is None else asked
    headers = {**_SAFE_HEADERS, **_type_headers(media), "Content-Length": str(len(part))}
    status = 200
    if asked is not None:
        status = 206 if part else 416
        headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{size}" if part else f"bytes */{size}"
    return StreamingHttpResponse(_Part(file, part), status=status, headers=headers)


def byte_range(header: str, size: int) -> range | None:
    """Empty when it lies past the end. None for a header that HTTP lets us ignore."""
    if not (match := _RANGE.fullmatch(header)):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(size, int(last) + 1) if last else size)


def _type_headers(media: MediaFile) -> dict[str, str]:
    """A customer chooses their file's type, so only those that Meta lists are passed on."""
    known = media_types.by_mime_type(media.mime_type)
    extension = known.extensions[0] if known else mimetypes.guess_extension(media.mime_type) or ""
    name = "".join(filter(str.isprintable, media.filename)) or f"{media.id}{extension}"
    is_attachment = known is None or known.kind == "document"
    return {
        "Content-Type": known.mime_type if known else "application/octet-stream",
        "Content-Disposition": str(content_disposition_header(is_attachment, name)),
    }


class _Part:
    """Django calls `close` even when the body was never read."""

    def __init__(self, file: IO[bytes], part: range) -> None:
        self._file, self._part, self.close = file, part, file.close

    def __iter__(self) -> Iterator[bytes]:
        if left := len(self._part):
            self._file.seek(self._part.start)
        while left and (chunk := self._file.read(min(left, CHUNK_BYTES))):
            left -= len(chunk)
            yield chunk
