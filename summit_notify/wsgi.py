"""The WSGI application, with a short way for the paths that programs call."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from functools import lru_cache
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse

import orjson
from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.http.request import split_domain_port, validate_host

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "summit_notify.settings")

PROGRAM_PATHS = ("/mcp", "/api/", "/webhooks/", "/healthz", "/metrics")
KEYED_PATHS = ("/mcp", "/api/")  # Probes and scrapers call the others by any address.


class ProgramHandler(WSGIHandler):
    """Callers that sign every request need no sessions, cookies or CSRF checks."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        self._middleware_chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]


for_browsers = get_wsgi_application()
for_programs = ProgramHandler()

# These need Django set up.
from conversations.db.pool import request_connection  # noqa: E402
from conversations.panel import idle_polls  # noqa: E402
from summit_notify import bodies  # noqa: E402


def application(environ: dict[str, Any], start_response: StartResponse) -> Iterable[bytes]:
    if environ["PATH_INFO"].startswith(KEYED_PATHS) and not _is_our_host(environ.get("HTTP_HOST", "")):
        message = "This Host is not allowed. Call the address in PUBLIC_URL, or set that to this one."
        return _refuse(start_response, 403, "forbidden", message)
    with ExitStack() as held:
        try:
            bodies.take_in(environ, held)
        except bodies.BadBody as refusal:
            return _refuse(start_response, refusal.status, refusal.code, refusal.message)
        # The server reads the answer after this, at the client's pace. So a stream must make no query.
        with request_connection():
            return respond(environ, start_response)


def respond(environ: dict[str, Any], start_response: StartResponse) -> Iterable[bytes]:
    if environ["PATH_INFO"].startswith(idle_polls.PATH) and idle_polls.is_still_idle(environ):
        start_response("204 No Content", [("Cache-Control", "no-store")])
        return []
    handler = for_programs if environ["PATH_INFO"].startswith(PROGRAM_PATHS) else for_browsers
    response: Any = handler(environ, start_response)
    if response.streaming:
        return response
    response.close()
    return [response.content]  # The server sends a list in one write.


@lru_cache(maxsize=64)
def _is_our_host(host: str) -> bool:
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


def _refuse(start_response: StartResponse, status: int, code: str, message: str) -> list[bytes]:
    start_response(f"{status} {HTTPStatus(status).phrase}", [("Content-Type", "application/json")])
    return [orjson.dumps({"error": {"code": code, "message": message}})]
