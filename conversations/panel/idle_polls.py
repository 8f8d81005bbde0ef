"""Answers "nothing new" before Django's middleware, as nearly every poll of every open inbox is that.

A browser whose poll passed the whole sign-in check is trusted for up to a minute, and only to hear that
nothing has happened. Signing out changes its cookie, which ends the trust at once.
"""

import random
import time
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db import Error

from conversations.services.updates import latest_sequence

PATH = "/live/"
TRUSTED_SECONDS = (30, 60)  # A range, so that inboxes opened together are not checked together
MAX_BROWSERS = 10_000

_trusted: dict[tuple[str, ...], tuple[UUID, int, float]] = {}


def remember(environ: Mapping[str, Any], tenant_id: UUID, sequence: int) -> None:
    if len(_trusted) >= MAX_BROWSERS:
        _trusted.clear()
    _trusted[_question(environ)] = tenant_id, sequence, time.monotonic() + random.uniform(*TRUSTED_SECONDS)


def is_still_idle(environ: Mapping[str, Any]) -> bool:
    """True for the very same poll as before, when its tenant has no newer event."""
    known = _trusted.get(_question(environ))
    try:
        return known is not None and time.monotonic() < known[2] and latest_sequence(known[0]) <= known[1]
    except Error:
        return False  # The whole way through Django reports it, and renews the connection.


def _question(environ: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(environ.get(name, "") for name in ("HTTP_COOKIE", "PATH_INFO", "QUERY_STRING"))
