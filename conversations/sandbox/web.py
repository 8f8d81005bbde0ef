"""What every handler shares."""

from typing import Any

import orjson
from aiohttp import web

from conversations.sandbox.state import State
from conversations.sandbox.webhooks import Webhooks

STATE = web.AppKey("state", State)
WEBHOOKS = web.AppKey("webhooks", Webhooks)


def answer(data: Any, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(data), status=status, content_type="application/json")
