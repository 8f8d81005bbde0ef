"""The ASGI application. The event loop talks to clients, and threads run Django's synchronous stack.

Django's own ASGI handler starts a thread for each request and switches to it for each middleware,
which more than halves the rate of MCP calls.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import JsonResponse
from django.http.request import split_domain_port, validate_host

from conversations.panel import idle_polls
from summit_notify import bodies
from summit_notify.bodies import Receive, Rejected
from summit_notify.request_threads import RequestThreads

Send = Callable[[dict[str, Any]], Awaitable[None]]

# Probes and scrapers may call the other paths by any address.
HOST_CHECKED_PATHS = ("/mcp", "/api/")
# These are served even while every other thread waits for Meta, so they must call no other server.
RESERVED_PATHS: tuple[str, ...] = ("/mcp", "/webhooks/", "/healthz", idle_polls.PATH)
if not settings.OIDC_AUDIENCE:  # Checking an access token may call its provider.
    RESERVED_PATHS += ("/api/v1/notifications", "/api/v1/events")

_threads = RequestThreads()
_handler = BaseHandler()
_handler.load_middleware()


async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    path, headers = scope["path"], dict(scope["headers"])
    try:
        if path.startswith(HOST_CHECKED_PATHS) and not _is_our_host(headers.get(b"host", b"")):
            message = "This Host is not allowed. Call the address in PUBLIC_URL, or set that to this one."
            raise Rejected(403, "forbidden", message)
        with bodies.Body() as body:
            await body.receive(headers, receive)
            reserved = path.startswith(RESERVED_PATHS)
            response = await _threads.run_view(_respond, scope, body, reserved=reserved)
    except Rejected as refusal:
        error = {"code": refusal.code, "message": refusal.message}
        response = JsonResponse({"error": error}, status=refusal.status)
    if response.streaming:
        await _stream(response, receive, send)
    else:
        await send(_start_of(response))
        await send({"type": "http.response.body", "body": response.content})


def _respond(scope: dict[str, Any], body: bodies.Body) -> Any:
    request = ASGIRequest(scope, body.file)
    request.META["CONTENT_LENGTH"] = str(body.size)  # A chunked body has none, and Django's parsers need it.
    response = _handler.get_response(request)
    request.close()  # Not response.close(), whose signal would return the connection too early.
    return response


async def _stream(response: Any, receive: Receive, send: Send) -> None:
    """Sends a response at the client's pace. Its iterator must make no query."""
    response.block_size = 64 * 1024  # A FileResponse reads only 4 KB at a time by default.
    disconnected = asyncio.create_task(_wait_for_disconnect(receive))
    try:
        await send(_start_of(response))
        parts = iter(response)
        while (part := await _threads.run_blocking(next, parts, None)) is not None:
            if disconnected.done():
                return
            await send({"type": "http.response.body", "body": part, "more_body": True})
        await send({"type": "http.response.body"})
    finally:
        disconnected.cancel()
        await _threads.run_blocking(response.close)


async def _wait_for_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _start_of(response: Any) -> dict[str, Any]:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    headers += [(b"Set-Cookie", cookie.OutputString().encode()) for cookie in response.cookies.values()]
    return {"type": "http.response.start", "status": response.status_code, "headers": headers}


@lru_cache(maxsize=64)
def _is_our_host(host: bytes) -> bool:
    return validate_host(split_domain_port(host.decode("latin-1"))[0], settings.ALLOWED_HOSTS)
