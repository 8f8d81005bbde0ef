"""Cleans incoming text so that both databases can store it, and folds it for searching."""

import json
import re
import unicodedata
from typing import Any

MAX_JSON_DEPTH = 32
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_ACCENTS = re.compile("[\u0300-\u036f]")


def clean(text: str) -> str:
    """PostgreSQL refuses NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def fold(text: str) -> str:
    """The form in which text is searched and compared: no case, no accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def load_json(raw: bytes | str) -> Any:
    """Parse outside JSON and clean its strings. Raises ValueError with the cause."""
    try:
        return _cleaned(json.loads(raw), MAX_JSON_DEPTH)
    except RecursionError:
        raise ValueError(f"it is nested more than {MAX_JSON_DEPTH} levels deep") from None


def _cleaned(value: Any, depth: int) -> Any:
    kind = type(value)
    if kind is str:
        return clean(value)
    if kind is dict or kind is list:
        if not depth:
            raise RecursionError
        if kind is list:
            return [_cleaned(item, depth - 1) for item in value]
        return {clean(key): _cleaned(item, depth - 1) for key, item in value.items()}
    if kind is int and value.bit_length() > 63:
        return str(value)  # Too large for the JSON writer and for either database
    return value
