"""All that a tenant holds on one person, as a zip file with data.json and their files."""

import mimetypes
import shutil
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import orjson
from django.db.models import F

from conversations.models import Attempt, Conversation, Event, MediaFile, User
from conversations.services.common import audit
from conversations.services.privacy.personal_data import Person
from conversations.services.privacy.personal_webhooks import webhooks_about


def write_export(person: Person, target: IO[bytes], *, by: User | None) -> None:
    events = person.events().exclude(type=Event.CHANGED).order_by("id")
    files = MediaFile.objects.filter(id__in=person.file_ids()).order_by("id")
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        document = {
            "conversations": [_conversation(conversation) for conversation in person.conversations],
            "files": [_add_file(archive, file) for file in files],
            "marketing_consent": list(person.consents().values("address", "opted_out", "changed_at")),
            "campaign_rows": list(
                person.campaign_rows().values(
                    "cells", "state", name=F("campaign__name"), headings=F("campaign__headings")
                )
            ),
            "events": list(events.values("type", "created_at", "data")),
            "webhooks": [
                orjson.loads(item.as_body()) for found in webhooks_about(person) for item in found.theirs
            ],
        }
        archive.writestr("data.json", orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z))
    person.record(audit.Action.EXPORTED, by)


def _conversation(conversation: Conversation) -> dict[str, Any]:
    messages = conversation.messages.order_by("occurred_at", "position").values(
        *("id", "direction", "message_type", "payload", "occurred_at", "author"),
        file_id=F("media_id"),
        status=F("notification__status"),
        call_sid=F("notification__call_sid"),
    )
    attempts = Attempt.objects.filter(notification__conversation=conversation).order_by("id")
    return {
        "id": conversation.id,
        "customer": {
            name: getattr(conversation.customer, name) for name in ("phone", "user_id", "name", "username")
        },
        "business_number": conversation.account.display_phone_number,
        "first_seen_at": conversation.created_at,
        "labels": list(conversation.labels.values_list("name", flat=True)),
        "known_as": list(conversation.aliases.values("value", "retired_at")),
        "messages": list(messages),
        "edits": list(conversation.amendments.values("payload", "occurred_at")),
        "attempts": list(attempts.values("notification_id", "status", "started_at", "error_code")),
    }


def _add_file(archive: ZipFile, media: MediaFile) -> dict[str, Any]:
    # The file is named by its id, since the sender's filename could hold a path such as ../..
    path = f"files/{media.id}{mimetypes.guess_extension(media.mime_type.partition(';')[0]) or ''}"
    entry = {"id": media.id, "filename": media.filename, "mime_type": media.mime_type, "path": None}
    if not media.file:
        return entry
    try:
        file = media.file.open()
    except FileNotFoundError:
        return entry
    with file, archive.open(path, "w") as copy:
        shutil.copyfileobj(file, copy)
    return {**entry, "path": path}
