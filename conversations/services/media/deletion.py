"""Deletes stored files. A transaction marks the row; a worker deletes the file, and then the row."""

from collections.abc import Iterable
from uuid import UUID

from django.core.files.storage import default_storage

from conversations.db.changes import Changes
from conversations.models import MediaFile
from conversations.queues import Queue

BATCH = 100


def discard_unused(changes: Changes, ids: Iterable[UUID | None]) -> None:
    """Keeps a file that another message still uses, such as a campaign's picture."""
    changes.flush()
    unused = MediaFile.objects.filter(id__in=set(ids) - {None}, messages=None)
    if unused.update(discarded=True, media_id="", filename="", copy_due_at=None):
        changes.wake(Queue.MAINTENANCE)


def delete_discarded() -> bool:
    """Deletes one batch, and returns True if there may be more. Raises OSError when the storage fails."""
    discarded = list(MediaFile.objects.filter(discarded=True).values_list("id", "file")[:BATCH])
    for file_id, name in discarded:
        if name:
            default_storage.delete(name)
        # If a copy has arrived meanwhile, the row stays until the next batch deletes that file.
        MediaFile.objects.filter(id=file_id, file=name).delete()
    return bool(discarded)
