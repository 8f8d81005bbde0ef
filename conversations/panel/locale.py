"""The language and time zone of the person behind a request."""

from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.conf import settings
from django.http import HttpRequest
from django.middleware.locale import LocaleMiddleware
from django.utils import timezone, translation


class UserLocaleMiddleware(LocaleMiddleware):
    """The user's own choice, else the browser's. It ends with the request, as threads are shared."""

    def __call__(self, request: HttpRequest) -> Any:
        zone = zone_named(getattr(request.user, "time_zone", ""))
        with translation.override(settings.LANGUAGE_CODE), timezone.override(zone):
            return super().__call__(request)

    def process_request(self, request: HttpRequest) -> None:
        super().process_request(request)
        if language := getattr(request.user, "language", ""):
            translation.activate(language)
            request.LANGUAGE_CODE = language


def zone_named(name: str) -> ZoneInfo | None:
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name) if name else None
    return None
