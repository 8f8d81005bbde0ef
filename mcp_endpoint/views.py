"""`POST /mcp`: Streamable HTTP, answered as plain JSON, with no state between requests."""

import logging
import secrets
from typing import Any
from urllib.parse import urlsplit

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from conversations.services.api_keys import authenticate
from conversations.text import load_json
from mcp_endpoint.protocol import PARSE_ERROR, Answer, Exchange, error

logger = logging.getLogger(__name__)


@csrf_exempt
def mcp(request: HttpRequest) -> HttpResponse:
    if (origin := request.META.get("HTTP_ORIGIN")) and not _is_own_origin(origin):
        return _respond(error(None, 403, "This Origin is not allowed.", status=403))
    if request.method != "POST":
        return _respond(error(None, 405, "Use POST.", status=405), {"Allow": "POST"})
    exchange = None
    try:
        key = authenticate(request.META)
        if key is None:
            words = "The API key is missing, wrong, revoked or expired. Send `Authorization: Bearer KEY`."
            return _respond(error(None, 401, words, status=401), {"WWW-Authenticate": "Bearer"})
        try:
            message = load_json(request.body)
        except ValueError as fault:
            return _respond(error(None, PARSE_ERROR, f"The body is not valid JSON: {fault}", status=400))
        exchange = Exchange(key, request.META, message)
        return _respond(exchange.answer())
    except Exception:
        reference = secrets.token_hex(6)
        logger.exception("Internal fault %s", reference)
        request_id = exchange.request_id if exchange else None
        # An HTTP 500 ends some clients' whole connection.
        status = 500 if request_id is None else 200
        return _respond(error(request_id, 500, f"Internal error. Reference: {reference}", status=status))


def _is_own_origin(origin: str) -> bool:
    if settings.PUBLIC_URL:
        return origin.lower() in settings.CSRF_TRUSTED_ORIGINS
    try:
        return urlsplit(origin).hostname in ("localhost", "127.0.0.1", "::1")
    except ValueError:
        return False


def _respond(answer: Answer, headers: dict[str, Any] | None = None) -> HttpResponse:
    body = b"" if answer.body is None else orjson.dumps(answer.body)
    headers = {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}
    return HttpResponse(body, status=answer.status, headers=headers)
