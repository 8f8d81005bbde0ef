"""Serves the customer's phone page, and what only that page reads."""

import heapq
from dataclasses import asdict
from pathlib import Path

from aiohttp import web

from conversations.sandbox.control_api import public_number
from conversations.sandbox.state import Chat
from conversations.sandbox.web import STATE, WEBHOOKS

STATIC = Path(__file__).parent / "static"
POLICY = "default-src 'self'; frame-ancestors 'none'; base-uri 'none'"
CUSTOMERS_SHOWN = 200

routes = web.RouteTableDef()
routes.static("/static", STATIC)


@routes.get("/")
async def index(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": POLICY})


@routes.get("/sandbox/overview")
async def overview(request: web.Request) -> web.Response:
    state, webhooks = request.app[STATE], request.app[WEBHOOKS]
    chosen = request.query.get("phone_number_id")
    chats = (chat for chat in state.chats.values() if chat.phone_number_id == chosen and chat.messages)
    return web.json_response(
        {
            "numbers": [public_number(number) for number in state.numbers.values()],
            "customers": [
                {key: getattr(chat, key) for key in ("user_id", "wa_id", "name", "username", "hide_phone")}
                for chat in heapq.nlargest(CUSTOMERS_SHOWN, chats, key=_last_activity)
            ],
            "faults": [asdict(fault) for fault in state.faults.waiting],
            "sends": [
                {"at": send.at, "to": send.to, "outcome": send.outcome, "code": send.code}
                for send in reversed(state.log[-6:])
            ],
            "pending_webhooks": webhooks.pending,
            "webhook_error": webhooks.last_error,
        }
    )


@routes.get("/sandbox/media/{id}")
async def file(request: web.Request) -> web.FileResponse:
    state = request.app[STATE]
    media = state.media.get(request.match_info["id"])
    if media is None:
        raise web.HTTPNotFound
    # Anyone's file is served from the page's origin, so it must never run as a page.
    headers = {
        "Content-Type": media.mime_type,
        "Content-Disposition": "attachment",
        "Content-Security-Policy": "sandbox",
        "X-Content-Type-Options": "nosniff",
    }
    return web.FileResponse(state.media_dir / media.id, headers=headers)


def _last_activity(chat: Chat) -> float:
    return chat.messages[-1]["at"]
