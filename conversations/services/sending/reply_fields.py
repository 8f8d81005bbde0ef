"""The fields of a reply, within Meta's limits, and of its acceptance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired
from uuid import UUID

from annotated_types import MaxLen
from typing_extensions import TypedDict

from conversations.services.common.inputs import Between, IdempotencyKey, Input, Time, Values
from conversations.services.common.representations import Id, about
from conversations.services.common.schemas import OneOf
from conversations.whatsapp.content import MAX_FILENAME, MAX_URL_LENGTH

MAX_TEXT = 4096
MAX_CAPTION = 1024
MEDIA_TYPES = ("image", "video", "audio", "document", "sticker")
_MEDIA_FIELDS = ("media_id", "media_url", "caption")
_FIELDS_OF_TYPE: Mapping[str, tuple[str, ...]] = {
    "text": ("text", "list_button", "header", "footer"),
    **dict.fromkeys(MEDIA_TYPES, _MEDIA_FIELDS),
    "document": (*_MEDIA_FIELDS, "filename"),
    "location": ("latitude", "longitude", "location_name", "address"),
    "reaction": ("emoji",),
}
_TYPED_FIELDS = frozenset().union(*_FIELDS_OF_TYPE.values())


class _Choice(Input):
    @classmethod
    def prepare(cls, given: Any) -> dict[str, Any]:
        """A choice may be given as its title alone. Its id is its title by default."""
        fields = super().prepare(given if isinstance(given, dict) else {"title": given})
        return {"id": fields.get("title", ""), **fields}


@dataclass(frozen=True)
class Button(_Choice):
    title: Annotated[str, MaxLen(20)]
    id: Annotated[str, MaxLen(256)] = ""
    """The title by default."""


@dataclass(frozen=True)
class ListRow(_Choice):
    title: Annotated[str, MaxLen(24)]
    id: Annotated[str, MaxLen(200)] = ""
    """The title by default."""
    description: Annotated[str, MaxLen(72)] = ""
    section: Annotated[str, MaxLen(24)] = ""


@dataclass(frozen=True)
class ContentFields(Input):
    verbatim = ("text",)

    message_type: Annotated[str, OneOf(_FIELDS_OF_TYPE)] = "text"
    """The fields of other types are ignored."""
    text: Annotated[str | None, MaxLen(MAX_TEXT)] = None
    buttons: Annotated[list[Button], MaxLen(3)] = field(default_factory=list)
    list_rows: Annotated[list[ListRow], MaxLen(10)] = field(default_factory=list)
    list_button: Annotated[str | None, MaxLen(20)] = None
    """The label that opens the list."""
    header: Annotated[str | None, MaxLen(60)] = None
    """With buttons or a list."""
    footer: Annotated[str | None, MaxLen(60)] = None
    """With buttons or a list."""
    media_id: Annotated[str | None, MaxLen(256)] = None
    media_url: Annotated[str | None, MaxLen(MAX_URL_LENGTH)] = None
    """A public HTTPS URL, which Meta fetches."""
    caption: Annotated[str | None, MaxLen(MAX_CAPTION)] = None
    filename: Annotated[str | None, MaxLen(MAX_FILENAME)] = None
    latitude: Annotated[float | None, Between(-90, 90)] = None
    longitude: Annotated[float | None, Between(-180, 180)] = None
    location_name: Annotated[str | None, MaxLen(1000)] = None
    address: Annotated[str | None, MaxLen(1000)] = None
    emoji: Annotated[str, MaxLen(16)] = ""
    """For a reaction. An empty one removes the earlier reaction."""
    reply_to_message_id: UUID | None = None
    """The message to quote, or to react to."""

    @classmethod
    def prepare(cls, given: Any) -> dict[str, Any]:
        """Voice agents fill in every field, so those of another message type are not even validated."""
        fields = super().prepare(given)
        own = _FIELDS_OF_TYPE.get(str(fields.get("message_type", "text")).lower(), ())
        return {name: value for name, value in fields.items() if name in own or name not in _TYPED_FIELDS}


@dataclass(frozen=True)
class NewReply(ContentFields):
    fallback_template_id: UUID | None = None
    """The template that goes instead when the window is closed."""
    fallback_parameters: Values = field(default_factory=list)
    send_when_reopened: bool = False
    send_at: Time | None = None
    last_message_id: UUID | None = None
    """The reply is refused if the customer has written since this message."""
    handoff: bool | None = None
    handoff_note: Annotated[str | None, MaxLen(MAX_TEXT)] = None
    idempotency_key: IdempotencyKey = None

    @classmethod
    def prepare(cls, given: Any) -> dict[str, Any]:
        fields = super().prepare(given)
        if "fallback_template_id" not in fields:
            fields.pop("fallback_parameters", None)
        return fields


class AcceptedReply(TypedDict):
    status: Annotated[str, OneOf(["pending", "scheduled", "handed_off"])]
    notification_id: NotRequired[Id]
    fallback_used: NotRequired[bool]
    body: NotRequired[Annotated[str, about("The text of the fallback template.")]]
    held_notification_id: NotRequired[Id]
    handed_off: NotRequired[bool]
    duplicate: NotRequired[bool]
