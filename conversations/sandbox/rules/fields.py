"""Reads fields of a request, refusing in Meta's manner."""

from collections.abc import Collection
from typing import Any

from conversations.sandbox.errors import GraphError
from conversations.sandbox.state import Json


def require(condition: object, details: str, code: int = 100) -> None:
    if not condition:
        raise GraphError(code, details)


def text(parent: Json, key: str, limit: int = 4096, *, optional: bool = False) -> str:
    value = parent.get(key)
    if optional and value in (None, ""):
        return ""
    if not isinstance(value, str) or not value.strip():
        raise GraphError(100, f"The parameter {key} is required and must be text.")
    if len(value) > limit:
        raise GraphError(100, f"Param {key} must be at most {limit} characters long.")
    return value


def choice(parent: Json, key: str, options: Collection[str], default: str | None = None) -> str:
    """One of the options, in the option's own case: Graph ignores the case of its enums."""
    value = parent.get(key, default)
    if isinstance(value, str):
        for spelling in (value, value.lower(), value.upper()):
            if spelling in options:
                return spelling
    raise GraphError(100, f"Param {key} must be one of {{{', '.join(options)}}}.")


def child(parent: Json, key: str) -> Json:
    value = parent.get(key)
    if not isinstance(value, dict):
        raise GraphError(100, f"The parameter {key} is required and must be an object.")
    return value


def children(parent: Json, key: str, least: int = 0, most: int = 1000) -> list[Json]:
    value = parent.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise GraphError(100, f"Param {key} must be an array of objects.")
    if not least <= len(value) <= most:
        raise GraphError(100, f"Param {key} must have from {least} to {most} elements.")
    return value


def unique(values: list[Any], what: str) -> None:
    require(len(set(values)) == len(values), f"Duplicate {what}.", 131009)
