"""Answers "nothing new" ahead of the other middleware. Nearly every poll of an open inbox gets that answer.

A browser whose poll passed the whole sign-in check is trusted for up to a minute, but only to be told that
nothing has happened. Signing out changes its cookie, which ends the trust at once.
"""

import random
import time
from collections.abc import Callable, Mapping
from typing import Any
from uuid import UUID

from django.db import Error
from django.http import HttpRequest, HttpResponse

from conversations.services.inbox.updates import latest_sequence

PATH = "/live/"
TRUSTED_SECONDS = (30, 60)  # Jitter keeps inboxes that opened together from being checked together.
MAX_BROWSERS = 10_000

# For each poll: its tenant, the last event that the browser has, and when the trust expires.
_trusted: dict[tuple[str, ...], tuple[UUID, int, float]] = {}


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def answer(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(PATH) and is_still_idle(request.META):
            return HttpResponse(status=204, headers={"Cache-Control": "no-store"})
        return get_response(request)

    return answer


def remember(meta: Mapping[str, Any], tenant_id: UUID, sequence: int) -> None:
    if len(_trusted) >= MAX_BROWSERS:
        _trusted.clear()
    _trusted[_poll_key(meta)] = tenant_id, sequence, time.monotonic() + random.uniform(*TRUSTED_SECONDS)


def is_still_idle(meta: Mapping[str, Any]) -> bool:
    """True for the very same poll as before, when its tenant has no newer event."""
    known = _trusted.get(_poll_key(meta))
    try:
        return known is not None and time.monotonic() < known[2] and latest_sequence(known[0]) <= known[1]
    except Error:
        return False  # The view will meet the same error, and report it.


def _poll_key(meta: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(meta.get(name, "") for name in ("HTTP_COOKIE", "PATH_INFO", "QUERY_STRING"))
