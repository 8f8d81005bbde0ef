"""Media files on disk, written in chunks so that 100 MB never sits in memory."""

import base64
import hashlib
from collections.abc import Awaitable, Callable

from conversations.sandbox.errors import GraphError
from conversations.sandbox.identity import new_id
from conversations.sandbox.state import Media, State

CHUNK = 256 * 1024
LARGEST = 100 * 1024 * 1024


async def store(
    state: State, read: Callable[[int], Awaitable[bytes]], mime_type: str, phone_number_id: str | None
) -> Media:
    media_id, digest, size = new_id(), hashlib.sha256(), 0
    path = state.media_dir / media_id
    try:
        with path.open("wb") as file:
            while chunk := await read(CHUNK):
                size += len(chunk)
                if size > LARGEST:
                    raise GraphError(100, "File too large: the limit is 100 MB.")
                digest.update(chunk)
                file.write(chunk)
    except BaseException:
        path.unlink()
        raise
    state.media[media_id] = Media(media_id, mime_type, digest.hexdigest(), size, phone_number_id)
    return state.media[media_id]


def remove(state: State, media: Media) -> None:
    del state.media[media.id]
    (state.media_dir / media.id).unlink()


def webhook_fields(media: Media) -> dict[str, str]:
    """Webhooks give the hash in base64, while Graph gives it in hex."""
    sha256 = base64.b64encode(bytes.fromhex(media.sha256)).decode()
    return {"id": media.id, "sha256": sha256, "mime_type": media.mime_type}
