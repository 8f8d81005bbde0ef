"""Opens our copy of a message's file."""

from typing import IO, NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _

from conversations.models import MediaFile, Message
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import NotFound, Refusal, StorageFailed
from conversations.services.threads import access


class OpenedMedia(NamedTuple):
    media: MediaFile
    file: IO[bytes]
    size: int


def open_media(actor: Actor, conversation_id: UUID, message_id: UUID) -> OpenedMedia:
    media = _copied_file(actor, conversation_id, message_id)
    try:
        size = media.file.size if media.size is None else media.size
        return OpenedMedia(media, media.file.storage.open(media.file.name), size)
    except FileNotFoundError:
        raise _gone() from None
    except OSError:
        raise StorageFailed from None


def _copied_file(actor: Actor, conversation_id: UUID, message_id: UUID) -> MediaFile:
    conversation = access.get_conversation(actor, conversation_id)
    messages = Message.objects.filter(id=message_id, conversation_id=conversation.id)
    if actor.user is None:
        messages = messages.filter(in_history=True)
    media = MediaFile.objects.filter(id=messages.values("media_id")[:1]).first()
    if media is None:
        raise NotFound(_("Media not found."), code="media_not_found")
    if not media.file and media.copy_due_at:
        raise Refusal(
            "media_not_ready", _("The file is still being copied from WhatsApp. Try again shortly.")
        )
    if not media.file:
        raise _gone()
    return media


def _gone() -> NotFound:
    return NotFound(_("This file is no longer available."), code="media_unavailable")
