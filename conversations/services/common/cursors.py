"""A cursor is the sort key of a page's last row: whole numbers, under the name of their list."""

import base64
from typing import TypeVar
from uuid import UUID

import orjson
from django.db import models
from django.utils.translation import gettext as _

from conversations.services.common.refusals import Invalid

M = TypeVar("M", bound=models.Model)

BIGINT = 2**63
UUID_INT = 2**128


def encode(listing: str, *numbers: int) -> str:
    return base64.urlsafe_b64encode(orjson.dumps({listing: [f"{n:x}" for n in numbers]})).decode().rstrip("=")


def decode(listing: str, cursor: str, *bounds: int) -> list[int]:
    try:
        numbers = [int(n, 16) for n in orjson.loads(base64.urlsafe_b64decode(cursor + "=="))[listing]]
        in_range = all(0 <= n < bound for n, bound in zip(numbers, bounds, strict=True))
        if in_range and encode(listing, *numbers) == cursor:
            return numbers
    except (KeyError, TypeError, ValueError):
        pass
    raise Invalid("cursor", _("cursor is not a next_cursor of this list. Leave it out to start again."))


def page_by_id(
    listing: str, rows: models.QuerySet[M], cursor: str | None, limit: int
) -> tuple[list[M], str | None]:
    """Newest first, since ids are ordered by time; and the next cursor."""
    if cursor:
        rows = rows.filter(pk__lt=UUID(int=decode(listing, cursor, UUID_INT)[0]))
    page = list(rows.order_by("-pk")[: limit + 1])
    return page[:limit], encode(listing, page[limit - 1].pk.int) if len(page) > limit else None
