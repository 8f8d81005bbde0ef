"""The WSGI application: limits on bodies, and a short way for the paths that programs call."""

import os
import select
from collections.abc import Iterable
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import Any
from wsgiref.types import StartResponse

import orjson
from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.db import connection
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

from conversations.panel import idle_polls  # noqa: E402 - it needs Django set up


def application(environ: dict[str, Any], start_response: StartResponse) -> Iterable[bytes]:
    if environ["PATH_INFO"].startswith(KEYED_PATHS) and not _is_our_host(environ.get("HTTP_HOST", "")):
        message = "This Host is not allowed. Call the address in PUBLIC_URL, or set that to this one."
        return _refuse(start_response, "403 Forbidden", "forbidden", message)
    is_upload = environ.get("CONTENT_TYPE", "").startswith("multipart/")
    limit = settings.MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if not environ.get("CONTENT_LENGTH") and environ["REQUEST_METHOD"] not in ("GET", "HEAD"):
        _measure_chunked_body(environ, limit)
    if int(environ.get("CONTENT_LENGTH") or 0) > limit:
        message = f"The request body is over the limit of {limit // 1024**2} MB."
        return _refuse(start_response, "413 Content Too Large", "too_large", message)
    _drop_dead_connection()
    if environ["PATH_INFO"] == idle_polls.PATH and idle_polls.is_still_idle(environ):
        start_response("204 No Content", [("Cache-Control", "no-store")])
        return []
    handler = for_programs if environ["PATH_INFO"].startswith(PROGRAM_PATHS) else for_browsers
    return handler(environ, start_response)


@lru_cache(maxsize=64)
def _is_our_host(host: str) -> bool:
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


def _refuse(start_response: StartResponse, status: str, code: str, message: str) -> list[bytes]:
    start_response(status, [("Content-Type", "application/json")])
    return [orjson.dumps({"error": {"code": code, "message": message}})]


def _measure_chunked_body(environ: dict[str, Any], limit: int) -> None:
    """Django reads no body that has no length."""
    body = SpooledTemporaryFile(max_size=1024 * 1024)  # noqa: SIM115 - lives as long as the request
    while body.tell() <= limit and (chunk := environ["wsgi.input"].read(64 * 1024)):
        body.write(chunk)
    environ["CONTENT_LENGTH"] = str(body.tell())
    body.seek(0)
    environ["wsgi.input"] = body


def _drop_dead_connection() -> None:
    """An idle PostgreSQL connection is readable only when the server has hung up.

    This spares the round trip that CONN_HEALTH_CHECKS would add to every request.
    """
    if connection.vendor == "postgresql" and connection.connection and not connection.connection.closed:
        poll = select.poll()
        poll.register(connection.connection.fileno(), select.POLLIN)
        if poll.poll(0):
            connection.close()
