"""Builds the web application, with middleware that refuses other hosts and origins."""

import re

from aiohttp import web
from aiohttp.typedefs import Handler

from conversations.sandbox import control_api, page
from conversations.sandbox.errors import ControlError, GraphError
from conversations.sandbox.graph.routes import ROUTES
from conversations.sandbox.state import State
from conversations.sandbox.web import STATE, WEBHOOKS, answer
from conversations.sandbox.webhooks import Webhooks

LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    # There is no login, so no other site may reach in through the user's browser.
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    if not LOOPBACK.fullmatch(host) or origin not in (None, f"http://{host}"):
        return answer({"error": "The sandbox answers only on loopback, and only to its own page."}, 403)
    try:
        return await handler(request)
    except GraphError as error:
        return web.json_response(error.as_answer(), status=error.http_status)
    except ControlError as error:
        return web.json_response({"error": str(error)}, status=400)
    finally:
        if request.method != "GET":
            request.app[STATE].unsaved = True


def build(state: State, webhooks: Webhooks) -> web.Application:
    # Room for a webhook over the product's own size limit. Files are streamed and not bound by this.
    app = web.Application(middlewares=[guard], client_max_size=16 * 1024 * 1024)
    app[STATE], app[WEBHOOKS] = state, webhooks
    app.add_routes([*ROUTES, *control_api.routes, *page.routes])
    return app
