"""Serves our copy of a message's file, so that it plays in a browser and can never run as a page."""

import mimetypes
import re
from collections.abc import Iterator
from typing import IO
from uuid import UUID

from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from conversations.models import MediaFile, Message
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import NotFound, Refusal, StorageFailed
from conversations.services.threads import access
from conversations.whatsapp import media_types

CHUNK_BYTES = 64 * 1024  # The server holds several for each slow reader.
_RANGE = re.compile(r"bytes=(?=-?\d)(\d{0,18})-(\d{0,18})", re.ASCII)
_SAFE_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; media-src 'self'; sandbox",
    "Cache-Control": "private, max-age=3600",
    "Accept-Ranges": "bytes",
}


def media_response(
    request: HttpRequest, actor: Actor, conversation_id: UUID, message_id: UUID
) -> StreamingHttpResponse:
    media = _copied_file(actor, conversation_id, message_id)
    try:
        size = media.file.size if media.size is None else media.size
        file = media.file.storage.open(media.file.name)
    except FileNotFoundError:
        raise _gone() from None
    except OSError:
        raise StorageFailed from None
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


def _copied_file(actor: Actor, conversation_id: UUID, message_id: UUID) -> MediaFile:
    conversation = access.get_conversation(actor, conversation_id)
    messages = Message.objects.filter(id=message_id, conversation_id=conversation.id)
    if actor.user is None:
        messages = messages.filter(in_history=True)
    media = MediaFile.objects.filter(id=messages.values("media_id")[:1]).first()
    if media is None:
        raise NotFound(_("Media not found."), code="media_not_found")
    if not media.file and media.copy_due_at:
        raise Refusal(
            "media_not_ready", _("The file is still being copied from WhatsApp. Try again shortly.")
        )
    if not media.file:
        raise _gone()
    return media


def _gone() -> NotFound:
    return NotFound(_("This file is no longer available."), code="media_unavailable")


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
