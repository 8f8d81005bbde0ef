"""The Resumable Upload API, which gives the handles that a template's media header needs."""

import secrets

from aiohttp import web

from conversations.sandbox.errors import no_such_object
from conversations.sandbox.graph.access import arguments, authorize
from conversations.sandbox.media_store import LARGEST
from conversations.sandbox.rules.fields import choice, require
from conversations.sandbox.state import Upload
from conversations.sandbox.web import STATE, answer

TYPES = ("application/pdf", "image/jpeg", "image/jpg", "image/png", "video/mp4")


async def start(request: web.Request) -> web.Response:
    state = request.app[STATE]
    authorize(request, request.match_info["id"], state.numbers.values())
    given = await arguments(request)
    length = str(given.get("file_length"))
    require(length.isdecimal() and 0 < int(length) <= LARGEST, f"file_length must be from 1 to {LARGEST}.")
    upload_id = f"upload:{secrets.token_hex(16)}"
    state.uploads[upload_id] = Upload(int(length), choice(given, "file_type", TYPES))
    return answer({"id": upload_id})


async def progress(request: web.Request) -> web.Response:
    return answer({"id": request.match_info["id"], "file_offset": _upload_of(request).offset})


async def append(request: web.Request) -> web.Response:
    upload = _upload_of(request)
    require(request.headers.get("file_offset") == str(upload.offset), f"file_offset must be {upload.offset}.")
    async for chunk in request.content.iter_any():
        require(upload.offset + len(chunk) <= upload.length, "The file is longer than its file_length.")
        upload.offset += len(chunk)
    if upload.offset < upload.length:
        return await progress(request)
    handle = f"4::{secrets.token_urlsafe(32)}"
    request.app[STATE].upload_handles[handle] = upload.mime_type
    return answer({"h": handle})


def _upload_of(request: web.Request) -> Upload:
    state, upload_id = request.app[STATE], request.match_info["id"]
    authorize(request, upload_id, state.numbers.values())
    if upload_id not in state.uploads:
        raise no_such_object(upload_id)
    return state.uploads[upload_id]
