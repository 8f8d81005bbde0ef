"""`POST /mcp`: Streamable HTTP, answered as plain JSON, with no state between requests."""

import re
import secrets
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import orjson
from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from mcp_types import INVALID_REQUEST, PARSE_ERROR

from conversations.services.auth.api_keys import authenticate
from conversations.text import load_json
from mcp_endpoint import protocol
from mcp_endpoint.jsonrpc import Answer, error, id_of, internal_fault

# Where clients look for OAuth after a 401.
OAUTH_PATHS = r"^(?:(?:mcp/)?\.well-known/(?:oauth-|openid-configuration).*|(?:register|authorize|token)/?)$"
HOW_TO_SIGN = "Send an API key as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
_SESSION_ID = re.compile(r"[!-~]{1,256}")


@csrf_exempt
def mcp(request: HttpRequest) -> HttpResponse:
    if (origin := request.META.get("HTTP_ORIGIN")) and not _is_own_origin(origin):
        return _respond(error(None, 403, "This Origin is not allowed.", status=403))
    if request.method != "POST":
        return _respond(error(None, 405, "Use POST.", status=405, headers={"Allow": "POST"}))
    try:
        return _serve(request)
    except RequestDataTooBig:
        words = f"The body is over the limit of {settings.DATA_UPLOAD_MAX_MEMORY_SIZE} bytes."
        return _respond(error(None, INVALID_REQUEST, words, status=413))
    except Exception:
        return _respond(internal_fault(_request_id(request)))


@csrf_exempt
def no_oauth(request: HttpRequest) -> HttpResponse:
    """In OAuth's own shape of error, which clients show to their user."""
    words = f"This server has no OAuth. {HOW_TO_SIGN}"
    return JsonResponse({"error": "invalid_request", "error_description": words}, status=404)


def _serve(request: HttpRequest) -> HttpResponse:
    key = authenticate(request.META)
    if key is None:
        words = f"The API key is missing, wrong, revoked or expired. {HOW_TO_SIGN}"
        return _respond(error(None, 401, words, status=401, headers={"WWW-Authenticate": "Bearer"}))
    try:
        body = load_json(request.body)
    except ValueError as fault:
        return _respond(error(None, PARSE_ERROR, f"The body is not valid JSON: {fault}", status=400))
    response = _respond(protocol.answer(key, request.META, body))
    if protocol.handshake_version(request.META, body):
        # Voice platforms expect a session id. Nothing is kept under it.
        given = request.META.get("HTTP_MCP_SESSION_ID", "")
        response["Mcp-Session-Id"] = given if _SESSION_ID.fullmatch(given) else secrets.token_hex(16)
    return response


def _request_id(request: HttpRequest) -> Any:
    with suppress(ValueError, OSError, RequestDataTooBig):
        return id_of(load_json(request.body))
    return None


def _is_own_origin(origin: str) -> bool:
    if settings.PUBLIC_URL:
        return origin.lower() in settings.CSRF_TRUSTED_ORIGINS
    try:
        return urlsplit(origin).hostname in ("localhost", "127.0.0.1", "::1")
    except ValueError:
        return False


def _respond(answer: Answer) -> HttpResponse:
    body = b"" if answer.body is None else orjson.dumps(answer.body)
    headers = {"Content-Type": "application/json", "Content-Length": len(body), **(answer.headers or {})}
    return HttpResponse(body, status=answer.status, headers=headers)
