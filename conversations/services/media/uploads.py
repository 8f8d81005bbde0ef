"""Uploads a file to Meta, so that a message can name it, and keeps our own copy."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _
from typing_extensions import TypedDict

from conversations.db.changes import transaction
from conversations.encryption import UnreadableSecret
from conversations.models import MediaFile, WhatsAppAccount
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import Input, Upload
from conversations.services.common.refusals import Invalid, MetaFailed, StorageFailed, TooLarge
from conversations.services.common.schemas import OneOf
from conversations.services.threads import access
from conversations.text import clean
from conversations.whatsapp import media_types
from conversations.whatsapp.client import CloudApi, MetaError
from conversations.whatsapp.content import MAX_FILENAME, InvalidContent
from conversations.whatsapp.media_types import KB, MB, MediaType


@dataclass(frozen=True)
class NewUpload(Input):
    file: Upload


class UploadJson(TypedDict):
    media_id: str
    message_type: Annotated[str, OneOf(media_types.MAX_BYTES)]
    mime_type: str
    filename: str
    size: int | None


def upload_json(media: MediaFile) -> UploadJson:
    return {
        "media_id": media.media_id,
        "message_type": media_types.kind_of(media.mime_type),
        "mime_type": media.mime_type,
        "filename": media.filename,
        "size": media.size,
    }


def upload_media(actor: Actor, conversation_id: UUID, file: File) -> MediaFile:
    conversation = access.get_conversation(actor, conversation_id)
    account = WhatsAppAccount.objects.get(id=conversation.account_id)
    name = clean(file.name or "file")
    media_type = checked_type(file, name)
    media = MediaFile(
        tenant_id=actor.tenant_id,
        account_id=account.id,
        mime_type=media_type.mime_type,
        filename=media_types.with_true_extension(name, media_type)[-MAX_FILENAME:],
        size=file.size,
    )
    try:
        media.media_id = CloudApi(account.access_token).upload(
            account.phone_number_id, file.chunks(), file.size, media.mime_type, media.filename
        )
    except (MetaError, UnreadableSecret) as error:
        raise MetaFailed(_("The file was not uploaded. %s") % error) from None
    return store(media, file)


def store(media: MediaFile, file: File) -> MediaFile:
    file.seek(0)
    try:
        media.file = default_storage.save(media.storage_name, file)
    except OSError:
        raise StorageFailed from None
    with transaction():
        media.save(force_insert=True)
    return media


def checked_type(file: File, name: str) -> MediaType:
    try:
        media_type = media_types.identify(file, file.size, name)
    except InvalidContent as error:
        raise Invalid("file", str(error), code="unsupported_media") from None
    if file.size > (limit := media_types.MAX_BYTES[media_type.kind]):
        words = _("The file is too large: WhatsApp's limit for %(type)s is %(limit)s.")
        shown = f"{limit // MB} MB" if limit >= MB else f"{limit // KB} KB"
        raise TooLarge("file", words % {"type": media_type.mime_type, "limit": shown})
    return media_type
