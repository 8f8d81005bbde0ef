"""Uploading, finding, downloading and deleting media."""

import asyncio
import time

from aiohttp import BodyPartReader, web

from conversations.sandbox import media_store
from conversations.sandbox.errors import GraphError, no_such_object
from conversations.sandbox.faults import MEDIA_FAULTS, Fault
from conversations.sandbox.graph.access import authorize, number_of
from conversations.sandbox.rules.fields import choice, require
from conversations.sandbox.rules.media import check_upload
from conversations.sandbox.state import Media
from conversations.sandbox.web import STATE, answer

URL_SECONDS = 300
DOWNLOAD_PATH = "/whatsapp_business/attachments/"


def download_url(request: web.Request, media: Media) -> str:
    return f"http://{request.host}{DOWNLOAD_PATH}?mid={media.id}&ext={int(time.time()) + URL_SECONDS}"


async def upload(request: web.Request) -> web.Response:
    state, number = request.app[STATE], number_of(request)
    require(request.content_type == "multipart/form-data", "The body must be multipart/form-data.")
    fields, media = {}, None
    try:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader):
                continue
            if part.name == "file" and media is None:
                # Meta goes by the part's own content type, whatever the `type` field says.
                mime_type = part.headers.get("Content-Type", "application/octet-stream")
                media = await media_store.store(state, part.read_chunk, mime_type, number.phone_number_id)
            else:
                fields[part.name or ""] = await part.text()
        choice(fields, "messaging_product", ("whatsapp",))
        if media is None:
            raise GraphError(100, "The parameter file is required.")
        check_upload(media)
        if fault := state.faults.take(("media_error",), number.phone_number_id):
            await asyncio.sleep(fault.seconds or 0)
            raise _error_of(fault)
    except BaseException as error:
        if media:
            media_store.remove(state, media)
        if isinstance(error, ValueError):
            raise GraphError(100, "The multipart body is malformed.") from error
        raise
    return answer({"id": media.id})


def describe(request: web.Request, media: Media) -> web.Response:
    _authorize(request, media)
    return answer(
        {
            "messaging_product": "whatsapp",
            "id": media.id,
            "url": download_url(request, media),
            "mime_type": media.mime_type,
            "sha256": media.sha256,
            "file_size": media.size,
        }
    )


def delete(request: web.Request, media: Media) -> web.Response:
    _authorize(request, media)
    media_store.remove(request.app[STATE], media)
    return answer({"success": True})


async def download(request: web.Request) -> web.StreamResponse:
    state = request.app[STATE]
    media, expiry = state.media.get(request.query.get("mid", "")), request.query.get("ext", "")
    if media is None or not expiry.isdecimal() or int(expiry) < time.time():
        raise web.HTTPNotFound
    _authorize(request, media)
    if fault := state.faults.take(MEDIA_FAULTS, media.phone_number_id):
        await asyncio.sleep(fault.seconds or 0)
        if fault.kind == "media_expired":
            raise web.HTTPNotFound
        if fault.kind == "media_error":
            raise _error_of(fault)
    response = web.StreamResponse(headers={"Content-Type": media.mime_type})
    response.content_length = media.size
    with (state.media_dir / media.id).open("rb") as file:
        await response.prepare(request)
        while chunk := file.read(media_store.CHUNK):
            # A corrupt file keeps its length, so only its hash gives it away.
            await response.write(chunk[:-1] + bytes([chunk[-1] ^ 0xFF]) if fault else chunk)
    return response


def _error_of(fault: Fault) -> GraphError:
    return GraphError(fault.code or 131000, http_status=fault.http_status)


def _authorize(request: web.Request, media: Media) -> None:
    numbers = request.app[STATE].numbers.values()
    owners = [number for number in numbers if media.phone_number_id in (None, number.phone_number_id)]
    authorize(request, media.id, owners)
    claimed = request.query.get("phone_number_id")
    if claimed and media.phone_number_id not in (None, claimed):
        raise no_such_object(media.id)
