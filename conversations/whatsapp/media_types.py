"""The types of file that WhatsApp takes, and their size limits."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

import puremagic
from django.utils.translation import gettext as _

from conversations.whatsapp.content import InvalidContent

KB, MB = 1024, 1024 * 1024
MAX_BYTES = {"image": 5 * MB, "video": 16 * MB, "audio": 16 * MB, "sticker": 500 * KB, "document": 100 * MB}
_SAMPLE_BYTES = MB  # From each end: a ZIP's list of names, and often an MP4's list of tracks, come last.


@dataclass(frozen=True)
class MediaType:
    mime_type: str
    kind: str  # The message_type that sends it
    extensions: tuple[str, ...]
    detected_as: str  # The extension that puremagic gives its signature
    # When several types share a signature, these tell them apart.
    contains: bytes = b""
    needs_extension: bool = False


_OFFICE = "application/vnd.openxmlformats-officedocument."
_NOT_A_WEB_PAGE = rb"(?!(\xef\xbb\xbf)?\s*<(?i:!doctype|html|svg|script))"
_TRACK = b"hdlr" + bytes(8)
# The first that matches counts.
TYPES = (
    MediaType("image/jpeg", "image", (".jpg", ".jpeg"), ".jpg"),
    MediaType("image/png", "image", (".png",), ".png"),
    MediaType("image/webp", "sticker", (".webp",), ".webp", b"WEBPVP8"),
    MediaType("video/3gpp", "video", (".3gp",), ".3ga"),
    MediaType("video/mp4", "video", (".mp4",), ".mp4", _TRACK + b"vide"),
    MediaType("audio/mp4", "audio", (".m4a", ".mp4"), ".mp4", _TRACK + b"soun"),
    MediaType("audio/ogg", "audio", (".ogg", ".opus", ".oga"), ".ogg"),
    MediaType("audio/amr", "audio", (".amr",), ".amr"),
    MediaType("audio/aac", "audio", (".aac",), ".aac"),
    MediaType(
        "audio/aac", "audio", (".aac",), ".mp3", needs_extension=True
    ),  # Both may start with an ID3 tag.
    MediaType("audio/mpeg", "audio", (".mp3",), ".mp3", b"\xff"),  # Each frame starts with that byte.
    MediaType("application/pdf", "document", (".pdf",), ".pdf"),
    MediaType(_OFFICE + "wordprocessingml.document", "document", (".docx",), ".zip", b"word/document"),
    MediaType(_OFFICE + "presentationml.presentation", "document", (".pptx",), ".zip", b"ppt/presentation"),
    MediaType(_OFFICE + "spreadsheetml.sheet", "document", (".xlsx",), ".zip", b"xl/workbook"),
    MediaType("application/msword", "document", (".doc",), ".doc", needs_extension=True),
    MediaType("application/vnd.ms-excel", "document", (".xls",), ".doc", needs_extension=True),
    MediaType("application/vnd.ms-powerpoint", "document", (".ppt",), ".doc", needs_extension=True),
    MediaType("text/plain", "document", (".txt", ".csv", ".xml", ".json", ""), ".txt", needs_extension=True),
)
_BY_MIME_TYPE = {known.mime_type: known for known in TYPES}
# puremagic misses some untagged audio, such as MP3 under 32 kHz, some MP4 brands, padded PDFs, and text.
_MORE_SIGNATURES = {
    ".aac": rb"\xff\xf8",
    ".mp3": rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    ".mp4": rb"....ftyp(iso|mp4|avc1|dash|M4A )",
    ".pdf": rb"(\xef\xbb\xbf)?\s*%PDF-",
    ".txt": rb"\xff\xfe|\xfe\xff|" + _NOT_A_WEB_PAGE + rb"[^\x00-\x08\x0e-\x19]*\Z",
}


def by_mime_type(mime_type: str) -> MediaType | None:
    return _BY_MIME_TYPE.get(mime_type.partition(";")[0].strip().lower())


def kind_of(mime_type: str) -> str:
    """The message_type that sends a file of this type."""
    known = by_mime_type(mime_type)
    return known.kind if known else "document"


def identify(file: IO[bytes], size: int, name: str) -> MediaType:
    """Raises InvalidContent for what Meta would refuse."""
    if not size:
        raise InvalidContent(_("The file is empty."))
    file.seek(0)
    head = file.read(_SAMPLE_BYTES)
    file.seek(max(0, size - _SAMPLE_BYTES))
    tail = file.read(_SAMPLE_BYTES)
    detected = {found for found, start in _MORE_SIGNATURES.items() if re.match(start, head, re.DOTALL)}
    with suppress(puremagic.PureError):
        detected |= {match.extension for match in puremagic.magic_string(head)}
    for known in TYPES:
        is_named = not known.needs_extension or _extension(name) in known.extensions
        if is_named and known.detected_as in detected and (known.contains in head or known.contains in tail):
            if known.mime_type == "audio/ogg" and not re.search(rb"OpusHead.\x01", head[:512], re.DOTALL):
                raise InvalidContent(
                    _("WhatsApp takes Ogg audio only as mono Opus. Convert it, or send MP3.")
                )
            return known
    raise InvalidContent(
        _(
            "WhatsApp does not take this type of file. It takes JPEG, PNG, WebP stickers, MP4, 3GP, MP3, "
            "M4A, AAC, AMR, Ogg Opus, PDF, Word, Excel, PowerPoint and plain text."
        )
    )


def with_true_extension(name: str, known: MediaType) -> str:
    """Adds the type's extension if the name lacks it, since a computer opens a file by its extension."""
    extension = _extension(name)
    return name if extension and extension in known.extensions else name + known.extensions[0]


def _extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
