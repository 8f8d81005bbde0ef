"""Keeps a header's sample file while its template is corrected, as a browser sends a file only once.

A sample that is abandoned is pruned with the other uploads that no message uses.
"""

from django.core import signing
from django.core.files import File
from django.core.files.storage import default_storage

from conversations.db.changes import transaction
from conversations.models import MediaFile, WhatsAppAccount
from conversations.services.common.refusals import StorageFailed
from conversations.services.media.deletion import discard_unused
from conversations.services.media.uploads import checked_type, store
from conversations.text import clean

_SALT = "template sample"


def keep(account: WhatsAppAccount, file: File) -> MediaFile:
    name = clean(file.name or "file")
    file.seek(0)
    sample = MediaFile(
        tenant_id=account.tenant_id,
        account_id=account.id,
        mime_type=checked_type(file, name).mime_type,
        filename=name,
        size=file.size,
    )
    return store(sample, file)


def token_for(sample: MediaFile) -> str:
    """It is signed, so that a form can name no other stored file."""
    return signing.dumps(str(sample.id), salt=_SALT)


def find(token: str) -> MediaFile | None:
    try:
        return MediaFile.objects.filter(id=signing.loads(token, salt=_SALT), discarded=False).first()
    except signing.BadSignature:
        return None


def read(sample: MediaFile) -> File:
    try:
        return File(default_storage.open(sample.file.name), name=sample.filename)
    except OSError:
        raise StorageFailed from None


def discard(sample: MediaFile) -> None:
    with transaction() as changes:
        discard_unused(changes, [sample.id])
