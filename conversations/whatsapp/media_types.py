"""The files that Meta takes, told apart by their bytes.

Not through puremagic or filetype: on real files both take 3GP, and an MP4 that holds only sound, for MP4
video, miss some MP3 and text, and cannot tell Opus from the other Ogg audio, which Meta refuses.
"""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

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
    start: bytes  # A pattern
    holds: bytes = b""
    needs_extension: bool = False  # Its bytes are those of other types too


_OFFICE = "application/vnd.openxmlformats-officedocument."
_ZIP, _OLE = rb"PK\x03\x04", rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_MP4 = rb"....ftyp(iso|mp4|avc1|dash|M4[AV] |MSNV)"
_AAC = rb"\xff[\xf0\xf1\xf8\xf9]"
_TRACK = b"hdlr" + bytes(8)
_TEXT = rb"(?!(\xef\xbb\xbf)?\s*<(?i:!doctype|html|svg|script))[^\x00-\x08\x0e-\x19]*\Z"
# The first that matches counts.
TYPES = (
    MediaType("image/jpeg", "image", (".jpg", ".jpeg"), rb"\xff\xd8\xff"),
    MediaType("image/png", "image", (".png",), rb"\x89PNG\r\n\x1a\n"),
    MediaType("image/webp", "sticker", (".webp",), rb"RIFF....WEBP"),
    MediaType("video/3gpp", "video", (".3gp",), rb"....ftyp3gp"),
    MediaType("video/mp4", "video", (".mp4",), _MP4, _TRACK + b"vide"),
    MediaType("audio/mp4", "audio", (".m4a", ".mp4"), _MP4, _TRACK + b"soun"),
    MediaType("audio/mp4", "audio", (".m4a",), rb"....ftypM4A "),
    MediaType("video/mp4", "video", (".mp4",), _MP4),
    MediaType("audio/ogg", "audio", (".ogg", ".opus", ".oga"), rb"OggS"),
    MediaType("audio/amr", "audio", (".amr",), rb"#!AMR"),
    MediaType("audio/aac", "audio", (".aac",), _AAC),
    MediaType("audio/mpeg", "audio", (".mp3",), rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
    MediaType("application/pdf", "document", (".pdf",), rb"(\xef\xbb\xbf)?\s*%PDF-"),
    MediaType(_OFFICE + "wordprocessingml.document", "document", (".docx",), _ZIP, b"word/document"),
    MediaType(_OFFICE + "presentationml.presentation", "document", (".pptx",), _ZIP, b"ppt/presentation"),
    MediaType(_OFFICE + "spreadsheetml.sheet", "document", (".xlsx",), _ZIP, b"xl/workbook"),
    MediaType("application/msword", "document", (".doc",), _OLE, needs_extension=True),
    MediaType("application/vnd.ms-excel", "document", (".xls",), _OLE, needs_extension=True),
    MediaType("application/vnd.ms-powerpoint", "document", (".ppt",), _OLE, needs_extension=True),
    MediaType("text/plain", "document", (".txt", ".csv", ".xml", ".json", ""), _TEXT, needs_extension=True),
    MediaType(
        "text/plain", "document", (".txt", ".csv"), rb"\xff\xfe|\xfe\xff", needs_extension=True
    ),  # UTF-16
)
_BY_MIME_TYPE = {known.mime_type: known for known in reversed(TYPES)}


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
    file.seek(_start_of(file))
    head = file.read(_SAMPLE_BYTES)
    file.seek(max(0, size - _SAMPLE_BYTES))
    tail = file.read(_SAMPLE_BYTES)
    for known in TYPES:
        is_named = not known.needs_extension or _extension(name) in known.extensions
        if (
            is_named
            and re.match(known.start, head, re.DOTALL)
            and (known.holds in head or known.holds in tail)
        ):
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


def _start_of(file: IO[bytes]) -> int:
    """Past the ID3 tag of an AAC file, which would otherwise pass for MP3."""
    file.seek(0)
    if not (tag := re.match(rb"ID3...(....)", file.read(10), re.DOTALL)):
        return 0
    end = file.seek(tag.end() + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[1]))))
    return end if re.match(_AAC, file.read(2)) else 0


def with_true_extension(name: str, known: MediaType) -> str:
    """A computer opens a saved file by its extension."""
    extension = _extension(name)
    return name if extension and extension in known.extensions else name + known.extensions[0]


def _extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
