"""One zip file with the database and the media. Any later release restores it, on either database."""

import shutil
from io import BufferedReader
from typing import IO, Any, NamedTuple, cast
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import F, Q

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.maintenance import manifests, tables, versions
from conversations.models import Campaign, Lock, MediaFile, Notification, Tenant, User
from conversations.models.notifications import Status
from conversations.services.common.refusals import Refusal
from conversations.services.threads import outbox
from conversations.whatsapp.errors import Failure

# Readers of the event feed may be ahead of the backup. New events are numbered past any of them.
EVENT_NUMBER_GAP = 1_000_000_000


class Stopped(NamedTuple):
    """Counts what a restore kept from being sent twice."""

    messages: int = 0  # Marked unknown
    campaigns: int = 0  # Paused


def write_backup(target: IO[bytes], *, with_media: bool) -> list[str]:
    """Safe while the product runs. Returns the files that the storage no longer has."""
    if versions.is_database_newer():
        raise Refusal(
            "newer_database", "A newer release has upgraded this database. Back it up with that one."
        )
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with tables.snapshot():
            for table, model in tables.models_by_table().items():
                with archive.open(_entry_name(table), "w", force_zip64=True) as entry:
                    entry.writelines(tables.dump(model))
            held = MediaFile.objects.filter(discarded=False).exclude(file="")
            names = list(held.values_list("file", flat=True)) if with_media else []
        missing = [name for name in names if not _add_file(archive, name)]
        manifests.write(archive)
    return missing


def _add_file(archive: ZipFile, name: str) -> bool:
    try:
        file = default_storage.open(name)
    except FileNotFoundError:
        return False
    with file, archive.open(ZipInfo(f"media/{name}"), "w") as entry:  # Media is compressed already.
        shutil.copyfileobj(file, entry)
    return True


def restore_backup(source: IO[bytes], *, resume_sending: bool) -> Stopped:
    """Restores into an empty installation, in one transaction.

    The rows go into the schema that the backup had, and then through the migrations since.
    """
    if Tenant.objects.exists() or User.objects.exists():
        raise Refusal("not_empty", "This database has tenants or users. Restore into a new one.")
    with ZipFile(source) as archive:
        manifest = manifests.read(archive)
        models = tables.models_by_table(versions.models_at(manifest.version))
        _refuse_damaged(archive, manifest, models)
        _restore_media(archive)
        with versions.schema_transaction(), transaction() as changes:
            tables.empty_all()
            versions.migrate_back(manifest.version)
            for table, model in models.items():
                with archive.open(_entry_name(table)) as entry:
                    tables.load(model, manifest.columns[table], BufferedReader(cast(Any, entry)))
            versions.migrate_forward()
            Lock.objects.filter(name="events").update(counter=F("counter") + EVENT_NUMBER_GAP)
            return Stopped() if resume_sending else _stop_unsent(changes)


def _refuse_damaged(archive: ZipFile, manifest: manifests.Manifest, models: dict[str, Any]) -> None:
    if name := archive.testzip():
        raise BadZipFile(f"{name} is damaged")
    entries = set(archive.namelist())
    for table in sorted({*models, *manifest.columns}):
        expected = tables.columns(models[table]) if table in models else []
        if _entry_name(table) not in entries or set(manifest.columns.get(table, ())) != set(expected):
            raise BadZipFile(f"the table {table} is missing, or is not as its release made it")


def _entry_name(table: str) -> str:
    return f"tables/{table}.jsonl"


def _restore_media(archive: ZipFile) -> None:
    for entry in archive.infolist():
        folder, _, name = entry.filename.partition("/")
        if folder != "media" or (
            default_storage.exists(name) and default_storage.size(name) == entry.file_size
        ):
            continue
        default_storage.delete(name)  # An interrupted restore may have left a part of it.
        with archive.open(entry) as file:
            default_storage.save(name, File(file))


def _stop_unsent(changes: Changes) -> Stopped:
    """What was waiting at the time of the backup may have been sent since, and must not be sent twice."""
    waiting = Q(status__in=[Status.PENDING, Status.HELD]) | Q(
        status=Status.SCHEDULED, due_at__lte=clock.now()
    )
    unsent = list(Notification.objects.filter(waiting).select_related("message", "conversation__customer"))
    for notification in unsent:
        changes.set(notification.message, in_history=True)
        outbox.set_status(changes, notification, Status.UNKNOWN, Failure.of("no_answer"))
    started = Q(status=Campaign.Status.RUNNING) | Q(
        status=Campaign.Status.SCHEDULED, starts_at__lte=clock.now()
    )
    paused = Campaign.objects.filter(started).update(
        status=Campaign.Status.PAUSED, look_at=None, waiting_for=""
    )
    return Stopped(messages=len(unsent), campaigns=paused)
