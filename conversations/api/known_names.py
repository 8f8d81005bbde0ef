"""Refuses names that an operation does not take. Ignoring a misspelled one would change the request."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any

from django.utils.datastructures import MultiValueDict

from conversations.services.common.refusals import Invalid
from conversations.services.common.schemas import Schema
from conversations.text import clean

LONGEST_SHOWN = 100


def check_object(given: dict[str, Any], schema: Schema, path: str = "") -> None:
    """Also checks the objects in its lists. A value of the wrong type is left for validation to refuse."""
    _refuse_unknown(given, schema["properties"], "field", path)
    for name, value in given.items():
        inner = schema["properties"][name]
        if (
            isinstance(value, list)
            and "properties" in inner.get("items", ())
            and "x-checked-by-item" not in inner
        ):
            for index, item in enumerate(value):
                if isinstance(item, dict):
                    check_object(item, inner["items"], f"{path}{name}[{index}].")


def check_pairs(given: MultiValueDict[str, Any], schema: Schema, kind: str) -> None:
    """Checks a query string or a form, in which a name can also come twice."""
    _refuse_unknown(given, schema["properties"], kind)
    for name, values in given.lists():
        if len(set(values)) > 1:
            raise Invalid(name, f"{name} was given more than once. It takes one value.")


def _refuse_unknown(given: Iterable[str], known: Collection[str], kind: str, path: str = "") -> None:
    for name in given:
        if name not in known:
            shown = clean(name[:LONGEST_SHOWN])
            raise Invalid(path + shown, f"{path}{shown} is not a known {kind}. {_advice(shown, known, kind)}")


def _advice(name: str, known: Collection[str], kind: str) -> str:
    if nearest := get_close_matches(name.lower(), known, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"The known ones are: {', '.join(known)}." if known else f"This call takes no {kind}."
