"""Reads arguments as real clients send them, from JSON, a query string or a form.

Null and "" mean absent, and a number may come as text. What is ambiguous or out of range is refused.
"""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from conversations.services.common.refusals import Invalid, too_long
from conversations.text import clean, load_json

Values = list[str] | dict[str, str]


class Arguments:
    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = given

    def raw(self, name: str) -> Any:
        """None for filler, which includes the word "null"."""
        value = self._given.get(name)
        if isinstance(value, str):
            value = clean(value).strip()
            return None if value in ("", "null") else value
        return value

    def words(self, name: str, limit: int) -> str | None:
        """Text for a person, exactly as it was written."""
        value = self._given.get(name)
        text = "" if value is None else _as_text(name, value)
        if len(text) > limit:
            raise too_long(name, text, limit)
        return text if text.strip() else None

    def text(self, name: str, limit: int) -> str | None:
        if (value := self.raw(name)) is None:
            return None
        if len(text := _as_text(name, value)) > limit:
            raise too_long(name, text, limit)
        return text

    def choice(self, name: str, choices: Sequence[str]) -> str | None:
        value = self.raw(name)
        if value is not None and (value := str(value).lower()) not in choices:
            words = _("%(name)s must be one of: %(choices)s.")
            raise Invalid(name, words % {"name": name, "choices": ", ".join(choices)})
        return value

    def flag(self, name: str) -> bool:
        value = self.raw(name)
        word = value.lower() if isinstance(value, str) else value
        if word not in (None, True, False, "true", "false", "1", "0", "on"):
            raise Invalid(name, _("%s must be true or false.") % name)
        return word in (True, "true", "1", "on")

    def number(self, name: str, lowest: float, highest: float) -> float | None:
        if (value := self.raw(name)) is None:
            return None
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not lowest <= number <= highest:
            words = _("%(name)s must be a number from %(lowest)s to %(highest)s.")
            raise Invalid(name, words % {"name": name, "lowest": lowest, "highest": highest})
        return number

    def limit(self, default: int, highest: int) -> int:
        number = self.number("limit", 1, highest)
        if number is not None and not number.is_integer():
            raise Invalid("limit", _("limit must be a whole number from 1 to %d.") % highest)
        return default if number is None else int(number)

    def uuid(self, name: str) -> UUID | None:
        if (value := self.raw(name)) is None:
            return None
        try:
            return UUID(str(value))
        except ValueError:
            raise Invalid(name, _("%s must be a UUID.") % name) from None

    def required_uuid(self, name: str) -> UUID:
        if (value := self.uuid(name)) is None:
            raise missing(name)
        return value

    def time(self, name: str) -> datetime | None:
        if (value := self.raw(name)) is None:
            return None
        try:
            moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
            if moment.tzinfo and 2000 <= moment.year < 3000:
                return moment
        except (TypeError, ValueError):
            pass
        raise Invalid(name, _("%s must be a time with its zone, such as 2027-01-02T15:00:00Z.") % name)

    def values(self, name: str) -> Values:
        """A template's values: a list, or an object by name. Either may come as a JSON string."""
        value = self.raw(name)
        try:
            value = load_json(value) if isinstance(value, str) else value
        except ValueError:
            value = ""
        if value is None:
            return []
        if isinstance(value, list):
            return [_as_text(name, item) for item in value]
        if isinstance(value, dict):
            return {key: _as_text(name, item) for key, item in value.items()}
        raise Invalid(name, _('%s must be a list of strings, such as ["Ana", "A-17"].') % name)


def missing(name: str) -> Invalid:
    return Invalid(name, _("%s is required.") % name)


def _as_text(name: str, value: Any) -> str:
    if isinstance(value, str):
        return clean(value)
    if type(value) in (int, float) and math.isfinite(value):
        return str(int(value) if value == int(value) else value)
    raise Invalid(name, _("%s takes only text.") % name)
