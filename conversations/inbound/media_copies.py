"""Copies customers' files to our own storage before Meta drops them."""

import base64
import hashlib
import logging
from contextlib import closing
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from conversations import clock
from conversations.db.changes import transaction
from conversations.encryption import UnreadableSecret
from conversations.models import Conversation, MediaFile
from conversations.services.events.emit import show_change
from conversations.whatsapp.client import CloudApi, MetaError

logger = logging.getLogger(__name__)

MAX_BYTES = 101 * 1024 * 1024
META_KEEPS_FOR = timedelta(days=7)
MAX_RETRY_SECONDS = 900


def copy_file(media: MediaFile) -> None:
    try:
        _copy(media)
    except (MetaError, UnreadableSecret, OSError) as error:
        _retry_later(media, error)


def _copy(media: MediaFile) -> None:
    meta = CloudApi(media.account.access_token)
    info = meta.media_info(media.account.phone_number_id, media.media_id)
    with TemporaryFile() as copy:
        digest = _download(meta, str(info.get("url")), copy)
        expected = media.sha256 or str(info.get("sha256") or "")
        encodings = {
            digest.hex(),
            *(encode(digest).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode)),
        }
        if expected and expected.rstrip("=") not in {text.rstrip("=") for text in encodings}:
            raise MetaError("The file does not match its hash.")
        size = copy.tell()
        name = default_storage.save(media.storage_name, File(copy))
    with transaction() as changes:
        is_first = MediaFile.objects.filter(id=media.id, file="").update(
            file=name, size=size, copy_due_at=None
        )
        for conversation in Conversation.objects.filter(messages__media=media):
            show_change(changes, conversation)
    if not is_first:  # A slow copy outlasted its lease, and another worker made one too.
        default_storage.delete(name)


def _download(meta: CloudApi, url: str, copy: IO[bytes]) -> bytes:
    digest = hashlib.sha256()
    with closing(meta.download(url)) as chunks:
        for chunk in chunks:
            digest.update(chunk)
            copy.write(chunk)
            if copy.tell() > MAX_BYTES:
                raise MetaError("The file is over Meta's limit of 100 MB.")
    return digest.digest()


def _retry_later(media: MediaFile, error: Exception) -> None:
    logger.warning("Media file %s was not copied: %s", media.id, error)
    retry_at = clock.now() + timedelta(seconds=min(2 ** min(media.copy_tries, 12), MAX_RETRY_SECONDS))
    MediaFile.objects.filter(id=media.id, file="").update(
        copy_due_at=retry_at if retry_at < media.created_at + META_KEEPS_FOR else None,
        copy_tries=media.copy_tries + 1,
    )
