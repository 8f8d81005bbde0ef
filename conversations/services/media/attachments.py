"""Media ids in outbound messages, and the files that we hold for them."""

from collections.abc import Iterable
from copy import deepcopy
from uuid import UUID

from django.utils.translation import gettext as _

from conversations.models import MediaFile
from conversations.services.common.refusals import Invalid, NotFound
from conversations.whatsapp.content import Content
from conversations.whatsapp.media_types import kind_of


class KnownMedia:
    def __init__(self, tenant_id: UUID, contents: Iterable[Content]) -> None:
        ids = {media_id for content in contents if (media_id := content.payload.get("media_id"))}
        files = list(MediaFile.objects.filter(media_id__in=ids)) if ids else []
        self._held = {file.media_id for file in files}
        self._ours = {file.media_id: file for file in files if file.tenant_id == tenant_id}

    def attach(self, content: Content) -> tuple[Content, UUID | None]:
        """Adds what we know of the file. An id that we have never seen is passed on to Meta."""
        media_id = content.payload.get("media_id")
        if media_id not in self._held:
            return content, None
        if media_id not in self._ours:
            raise NotFound(_("Media not found."), field="media_id", code="media_not_found")
        file, wire = self._ours[media_id], deepcopy(content.wire)
        payload = {**content.payload, "mime_type": file.mime_type}
        kind = payload.get("header_type", content.message_type)
        if kind != "document" and kind_of(file.mime_type) != kind:
            words = _("That file is %(type)s, which cannot be sent as %(kind)s.")
            field = "parameters" if "header_type" in payload else "media_id"
            raise Invalid(field, words % {"type": file.mime_type, "kind": kind})
        if kind == "document" and file.filename and not payload.get("filename"):
            holder = wire["template"]["components"][0]["parameters"][0] if "header_type" in payload else wire
            holder["document"]["filename"] = payload["filename"] = file.filename
        return Content(wire, payload), file.id


def attach_media(tenant_id: UUID, content: Content) -> tuple[Content, UUID | None]:
    return KnownMedia(tenant_id, [content]).attach(content)
