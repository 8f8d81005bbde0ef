"""Every failure as `{"error": {"code", "message", "field"}}`."""

import logging
import secrets
from typing import Any

import orjson
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParserError
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions

from conversations.services.common.refusals import Refusal

logger = logging.getLogger(__name__)

UNAUTHORIZED = "The API key is missing, wrong, revoked or expired. Send `Authorization: Bearer KEY`."


def json_response(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> HttpResponse:
    content = orjson.dumps(body)
    standard = {
        "Content-Type": "application/json",
        "Content-Length": len(content),
        "Cache-Control": "no-store",
    }
    return HttpResponse(content, status=status, headers={**standard, **(headers or {})})


def error_response(fault: Exception) -> HttpResponse:
    match fault:
        case Refusal():
            return json_response(fault.as_json(), fault.status)
        case exceptions.NotAuthenticated() | exceptions.AuthenticationFailed():
            words = UNAUTHORIZED if isinstance(fault, exceptions.NotAuthenticated) else str(fault)
            return _error(401, "unauthorized", words, {"WWW-Authenticate": "Bearer"})
        case exceptions.Throttled():
            words = f"Too many requests. Try again in {fault.wait} seconds."
            return _error(429, "rate_limited", words, {"Retry-After": str(fault.wait)})
        case exceptions.APIException():
            return _error(fault.status_code, fault.default_code, str(fault))
        case RequestDataTooBig():
            return _error(413, "too_large", "The request body is over the limit of 4 MB.")
        case SuspiciousOperation() | MultiPartParserError() | UnreadablePostError():
            return _error(400, "invalid", f"The request cannot be read: {fault}")
    reference = secrets.token_hex(6)
    logger.error("Internal fault %s", reference, exc_info=fault)
    return _error(500, "internal", f"Internal error. Reference: {reference}")


@csrf_exempt
def no_such_path(request: HttpRequest) -> HttpResponse:
    return _error(404, "not_found", "No such endpoint. /api/v1/docs lists them.")


def _error(status: int, code: str, message: str, headers: dict[str, str] | None = None) -> HttpResponse:
    return json_response({"error": {"code": code, "message": message}}, status, headers)
