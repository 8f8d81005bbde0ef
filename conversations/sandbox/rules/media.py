"""Which files Meta takes for which kind of message."""

from conversations.sandbox.errors import GraphError
from conversations.sandbox.rules.fields import require, text
from conversations.sandbox.state import Json, Media, Number, State

KB, MB = 1024, 1024 * 1024
_OFFICE = "application/vnd.openxmlformats-officedocument."
# kind: (largest size, MIME types)
KINDS = {
    "image": (5 * MB, {"image/jpeg", "image/png"}),
    "video": (16 * MB, {"video/mp4", "video/3gpp"}),
    "audio": (16 * MB, {"audio/aac", "audio/amr", "audio/mpeg", "audio/mp4", "audio/ogg"}),
    "sticker": (500 * KB, {"image/webp"}),
    "document": (
        100 * MB,
        {
            "text/plain",
            "application/pdf",
            "application/msword",
            "application/vnd.ms-excel",
            "application/vnd.ms-powerpoint",
            _OFFICE + "wordprocessingml.document",
            _OFFICE + "spreadsheetml.sheet",
            _OFFICE + "presentationml.presentation",
        },
    ),
}


def kind_of(mime_type: str) -> str | None:
    bare = mime_type.partition(";")[0].strip().lower()
    return next((kind for kind, (_, types) in KINDS.items() if bare in types), None)


def check_upload(media: Media) -> None:
    kind = kind_of(media.mime_type)
    if kind is None:
        raise GraphError(100, f"Param file has an unsupported type: '{media.mime_type}'.")
    require(media.size, "Param file is empty.")
    require(media.size <= KINDS[kind][0], f"File too large: the {kind} limit is {KINDS[kind][0]} bytes.")


class MediaCheck:
    """Checks the media that one send names, and notes what Meta finds only after it has answered."""

    def __init__(self, state: State, number: Number) -> None:
        self._state = state
        self._number = number
        self.late_failure: GraphError | None = None

    def __call__(self, kind: str, content: Json) -> None:
        require(("id" in content) != ("link" in content), f"Param {kind} takes exactly one of id and link.")
        if "link" in content:
            link = text(content, "link")
            require(link.startswith(("http://", "https://")), f"Param {kind}['link'] is not a valid URI.")
            return
        media = self._state.media.get(str(content["id"]))
        if media is None or media.phone_number_id not in (None, self._number.phone_number_id):
            raise GraphError(100, f"Param {kind}['id'] is not a valid media attachment ID.")
        if kind != "document" and kind_of(media.mime_type) != kind:
            self.late_failure = GraphError(131053, f"Unsupported {kind} mime type {media.mime_type}.")
