"""Logs one JSON object a line, with no secret, phone or message text."""

import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson

# Our own log calls pass none of these. This is for what libraries write.
_PRIVATE = re.compile(
    r"""
      (?P<uuid>\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)
    | \bBearer\s+\S+
    | \b(?:sn_|whsec_|wamid\.|EAA|eyJ|gAAAA)[\w.+/=-]{8,}  # Keys, Meta's ids and tokens, JWTs, ciphertext
    | (?<=://)[^/\s]*@  # The credentials in a URL
    | (?<=\?)[\w.%-]+=\S*  # A query
    | \+\d[\d ()-]{6,}\d | \b\d{9,15}\b  # Phones
    """,
    re.VERBOSE,
)


def redact(text: str) -> str:
    return _PRIVATE.sub(lambda found: found["uuid"] or "[hidden]", text)


class JsonFormatter(logging.Formatter):
    """Not python-json-logger, which writes the extras and the exception text that must stay out."""

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": redact(_message(record)).encode(errors="replace").decode(),
        }
        if record.exc_info and record.exc_info[1]:
            entry["error"] = _describe(record.exc_info[1])
        return orjson.dumps(entry).decode()


def _message(record: logging.LogRecord) -> str:
    request = getattr(record, "request", None)
    if record.name == "django.request" and request is not None:
        # The route is logged in place of the path, which can hold a password reset key.
        route = request.resolver_match.route if request.resolver_match else "(no route)"
        return f"{request.method} {route} answered {getattr(record, 'status_code', 500)}"
    # An exception's text can quote a customer; what follows its first line is often a traceback.
    return record.getMessage().partition("\n")[0]


def _describe(error: BaseException, depth: int = 0) -> dict[str, Any]:
    """Gives the error's type and stack, but not its text, which can quote a row or a request."""
    frames = traceback.walk_tb(error.__traceback__)
    described: dict[str, Any] = {
        "type": f"{type(error).__module__}.{type(error).__qualname__}",
        "stack": [
            f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}" for frame, line in frames
        ],
    }
    if error.__cause__ and depth < 3:
        described["cause"] = _describe(error.__cause__, depth + 1)
    return described
