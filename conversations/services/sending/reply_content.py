"""Builds a reply's own content from its arguments. `message_type` decides which of them count."""

from typing import Any

from django.utils.translation import gettext as _

from conversations.services.common.arguments import Arguments, missing
from conversations.services.common.refusals import Invalid
from conversations.services.sending import reply_choices
from conversations.whatsapp.content import (
    MAX_FILENAME,
    MAX_URL_LENGTH,
    Content,
    is_media_id,
    is_public_https_url,
)

MEDIA_TYPES = ("image", "video", "audio", "document", "sticker")
MESSAGE_TYPES = ("text", *MEDIA_TYPES, "location", "reaction")
MAX_EMOJI = 16
MAX_TEXT = 4096
MAX_CAPTION = 1024
MAX_PLACE = 1000


def read_content(arguments: Arguments) -> Content | None:
    """None when the reply has no content of its own."""
    kind = arguments.choice("message_type", MESSAGE_TYPES) or "text"
    if kind == "text":
        return _text(arguments)
    if reply_choices.has_choices(arguments):
        raise Invalid("message_type", _("Buttons and lists go only with a text."))
    if kind == "reaction":
        return _reaction(arguments)
    return _location(arguments) if kind == "location" else _media(kind, arguments)


def content_is_missing(arguments: Arguments) -> Invalid:
    kind = arguments.choice("message_type", MESSAGE_TYPES) or "text"
    if kind in MEDIA_TYPES:
        return _one_source()
    return missing("latitude" if kind == "location" else "text")


def _text(arguments: Arguments) -> Content | None:
    text = arguments.words("text", MAX_TEXT)
    if text and reply_choices.has_choices(arguments):
        return reply_choices.with_choices(text, arguments)
    return text_content(text) if text else None


def text_content(text: str) -> Content:
    return Content({"type": "text", "text": {"body": text}}, {"body": text})


def _reaction(arguments: Arguments) -> Content:
    """With no emoji it removes the earlier one. `quoting` adds its target."""
    arguments.required_uuid("reply_to_message_id")
    emoji = arguments.text("emoji", MAX_EMOJI) or ""
    if emoji and (emoji.isascii() or any(map(str.isspace, emoji)) or emoji.isalpha()):
        raise Invalid("emoji", _("emoji must be one emoji, such as 👍."))
    return Content({"type": "reaction", "reaction": {"emoji": emoji}}, {"body": emoji, "emoji": emoji})


def _one_source() -> Invalid:
    return Invalid("media_id", _("Give exactly one of media_id and media_url."))


def _media(kind: str, arguments: Arguments) -> Content | None:
    media_id, url = arguments.text("media_id", 256), arguments.text("media_url", MAX_URL_LENGTH)
    if not media_id and not url:
        return None
    if media_id and url:
        raise _one_source()
    if media_id and not is_media_id(media_id):
        raise Invalid(
            "media_id", _("media_id must be the id that an upload returned. A link goes in media_url.")
        )
    if url and not is_public_https_url(url):
        raise Invalid("media_url", _("media_url must be a public HTTPS URL."))
    caption = arguments.text("caption", MAX_CAPTION)
    if caption and kind == "audio":
        raise Invalid("caption", _("Audio takes no caption. Send the words as a text of their own."))
    if caption and kind == "sticker":
        raise Invalid("caption", _("A sticker takes no caption."))
    filename = arguments.text("filename", MAX_FILENAME) if kind == "document" else None
    media = _present(id=media_id, link=url, caption=caption, filename=filename)
    payload = {"media_id": media_id, "mime_type": None, "caption": caption, "filename": filename}
    return Content({"type": kind, kind: media}, payload | _present(media_url=url, body=caption))


def _location(arguments: Arguments) -> Content | None:
    latitude, longitude = arguments.number("latitude", -90, 90), arguments.number("longitude", -180, 180)
    if latitude is None and longitude is None:
        return None
    if latitude is None or longitude is None:
        absent = "latitude" if latitude is None else "longitude"
        raise Invalid(absent, _("A location needs both latitude and longitude."))
    name, address = arguments.text("location_name", MAX_PLACE), arguments.text("address", MAX_PLACE)
    place = {"latitude": latitude, "longitude": longitude, "name": name, "address": address}
    return Content({"type": "location", "location": _present(**place)}, place)


def _present(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
