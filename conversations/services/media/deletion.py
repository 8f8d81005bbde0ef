"""Deleting our copies of files. A row is marked in a transaction, and goes only after its file has."""

from collections.abc import Iterable
from uuid import UUID

from django.core.files.storage import default_storage

from conversations.db.changes import Changes
from conversations.models import MediaFile
from conversations.queues import Queue

BATCH = 100


def discard_unused(changes: Changes, ids: Iterable[UUID | None]) -> None:
    """A file that another message shows, such as a campaign's picture, stays."""
    changes.flush()
    unused = MediaFile.objects.filter(id__in=set(ids) - {None}, messages=None)
    if unused.update(discarded=True, media_id="", filename="", copy_due_at=None):
        changes.wake(Queue.MAINTENANCE)


def delete_discarded() -> bool:
    """True when there may be more. Raises OSError when the storage fails."""
    discarded = list(MediaFile.objects.filter(discarded=True).values_list("id", "file")[:BATCH])
    for file_id, name in discarded:
        if name:
            default_storage.delete(name)
        MediaFile.objects.filter(id=file_id, file=name).delete()  # Unless its copy has just arrived
    return len(discarded) == BATCH
