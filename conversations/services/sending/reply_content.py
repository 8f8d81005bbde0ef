"""Builds a reply's own content from its fields, and checks the rules that span several of them."""

from typing import Any

from django.utils.translation import gettext as _

from conversations.services.common.refusals import Invalid, missing
from conversations.services.sending.reply_choices import with_choices
from conversations.services.sending.reply_fields import MEDIA_TYPES, ContentFields
from conversations.whatsapp.content import Content, is_media_id, is_public_https_url


def build_content(fields: ContentFields) -> Content | None:
    """Returns None when the reply has no content of its own."""
    has_choices = fields.buttons or fields.list_rows
    if fields.message_type == "text":
        if fields.text is None:
            return None
        return with_choices(fields.text, fields) if has_choices else text_content(fields.text)
    if has_choices:
        raise Invalid("message_type", _("Buttons and lists go only with a text."))
    if fields.message_type == "reaction":
        return _reaction(fields)
    return _location(fields) if fields.message_type == "location" else _media(fields)


def content_is_missing(message_type: str) -> Invalid:
    if message_type in MEDIA_TYPES:
        return _one_source()
    return missing("latitude" if message_type == "location" else "text")


def text_content(text: str) -> Content:
    return Content({"type": "text", "text": {"body": text}}, {"body": text})


def _reaction(fields: ContentFields) -> Content:
    """With no emoji it removes the earlier one. `quoting` adds its target."""
    if fields.reply_to_message_id is None:
        raise missing("reply_to_message_id")
    emoji = fields.emoji
    if emoji and (emoji.isascii() or any(map(str.isspace, emoji)) or emoji.isalpha()):
        raise Invalid("emoji", _("emoji must be one emoji, such as 👍."))
    return Content({"type": "reaction", "reaction": {"emoji": emoji}}, {"body": emoji, "emoji": emoji})


def _one_source() -> Invalid:
    return Invalid("media_id", _("Give exactly one of media_id and media_url."))


def _media(fields: ContentFields) -> Content | None:
    kind, media_id, url = fields.message_type, fields.media_id, fields.media_url
    caption, filename = fields.caption, fields.filename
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
    if caption and kind == "audio":
        raise Invalid("caption", _("Audio takes no caption. Send the words as a text of their own."))
    if caption and kind == "sticker":
        raise Invalid("caption", _("A sticker takes no caption."))
    media = _present(id=media_id, link=url, caption=caption, filename=filename)
    payload = {"media_id": media_id, "mime_type": None, "caption": caption, "filename": filename}
    return Content({"type": kind, kind: media}, payload | _present(media_url=url, body=caption))


def _location(fields: ContentFields) -> Content | None:
    latitude, longitude = fields.latitude, fields.longitude
    if latitude is None and longitude is None:
        return None
    if latitude is None or longitude is None:
        absent = "latitude" if latitude is None else "longitude"
        raise Invalid(absent, _("A location needs both latitude and longitude."))
    place = {
        "latitude": latitude,
        "longitude": longitude,
        "name": fields.location_name,
        "address": fields.address,
    }
    return Content({"type": "location", "location": _present(**place)}, place)


def _present(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
